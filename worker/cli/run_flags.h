/* worker/cli/run_flags.h: the flags of a worker, which `run` and `replay` take. */
#ifndef WORKER_CLI_RUN_FLAGS_H
#define WORKER_CLI_RUN_FLAGS_H

#include "worker/cli/kafka_flags.h"
#include "worker/cli/ledger_flags.h"
#include "worker/run/shared/settings.h"

extern const struct cli_option pipeline_options[];       /* --cache-mb, --accept-gap, --listen and the like */
extern const struct cli_option pipeline_topic_options[]; /* The output topics, and --create-topics */

/* Reads those, and the flags for the database, Kafka, the codec and the ledger. The caller has set `publish`,
 * and sets the policy and what to read. `topic` stands in for -t unless it is NULL. */
MUST_CHECK bool flags_run(const struct args *args, const char *topic, struct arena *arena,
                          struct run_settings *s, struct error *err);

#endif
