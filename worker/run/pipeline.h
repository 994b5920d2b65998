/* worker/run/pipeline.h: the worker itself, as `run` and `replay` start it. */
#ifndef WORKER_RUN_PIPELINE_H
#define WORKER_RUN_PIPELINE_H

#include "core/session/policy.h"
#include "worker/cli/args.h"

/* --cache-mb, --accept-gap, --listen and the like. */
extern const struct option pipeline_options[];
/* The names of the output topics, and --create-topics. */
extern const struct option pipeline_topic_options[];

/* The part of one partition to read. */
struct offset_range {
    int32_t partition;
    int64_t from;  /* Where to begin if the audit has no offset for it yet; -1 for the oldest message. */
    int64_t until; /* The first offset not to apply. */
};

struct pipeline_plan {
    const struct policy *policy; /* The audit of -G is created with it, or must have it. */
    const char *topic;
    bool keep_prose;
    bool publish;     /* Without it, nothing goes to the outbox, and no checkpoint to a topic. */
    bool exit_at_end; /* Return once the audit, by anyone's work, has reached the topic's present end. */
    /* If not NULL, only these are read, and it returns once the audit has reached the end of each. */
    const struct offset_range *ranges;
    size_t range_count;
};

/* Works until it is done, or until SIGTERM or SIGINT; *finished says which. It reads the options above and
 * those of database_options, kafka_options, codec_*_options, log_options and ledger_options from `args`. */
MUST_CHECK bool pipeline_run(const struct args *args, const struct pipeline_plan *plan, bool *finished,
                             struct error *err);

#endif
