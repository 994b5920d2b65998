/* worker/run/ledger/ledger_writer.h: a worker's thread that extends the ledger and publishes its checkpoints. */
#ifndef WORKER_RUN_LEDGER_LEDGER_WRITER_H
#define WORKER_RUN_LEDGER_LEDGER_WRITER_H

#include "worker/cli/args.h"

extern const struct option ledger_options[]; /* --signing-key */

struct ledger_writer;

/* Starts the thread, with connections of its own, for the audit of -G, which exists. With a NULL topic it
 * stores checkpoints and does not touch Kafka. It rides out outages, and logs them. NULL on a bad key. */
struct ledger_writer *ledger_writer_start(const struct args *args, const char *topic, struct error *err);

/* Returns once every seal committed before the call is under a checkpoint, which is published unless the
 * ledger has diverged from the topic. ERROR_RETRY if that takes longer than timeout_ms, or
 * ERROR_FATAL if meanwhile it has failed in a way that waiting does not mend. */
MUST_CHECK bool ledger_writer_flush(struct ledger_writer *k, int timeout_ms, struct error *err);

struct ledger_writer_state {
    int64_t size;  /* Of the latest checkpoint that this worker has seen. */
    bool diverged; /* The topic has a checkpoint that the ledger does not extend. */
    bool failing;  /* The last round failed. */
    struct error failure;
};
/* Thread-safe. */
struct ledger_writer_state ledger_writer_state(struct ledger_writer *k);

/* Ends the thread and frees it, within two seconds. Accepts NULL. */
void ledger_writer_stop(struct ledger_writer *k);

#endif
