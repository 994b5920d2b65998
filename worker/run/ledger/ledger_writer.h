/* worker/run/ledger/ledger_writer.h: a worker's thread that extends the ledger and publishes its checkpoints. */
#ifndef WORKER_RUN_LEDGER_LEDGER_WRITER_H
#define WORKER_RUN_LEDGER_LEDGER_WRITER_H

#include "worker/cli/args.h"

extern const struct option ledger_options[]; /* --signing-key */

struct keeper;

/* Starts the thread, with connections of its own, for the audit of -G, which exists. With a NULL topic it
 * stores checkpoints and does not touch Kafka. It rides out outages, and logs them. NULL on a bad key. */
struct keeper *keeper_start(const struct args *args, const char *topic, struct error *err);

/* Returns once every seal committed before the call is under a checkpoint, which is published unless the
 * ledger has diverged from the topic. ERROR_RETRY if that takes longer than timeout_ms, or
 * ERROR_FATAL if meanwhile it has failed in a way that waiting does not mend. */
MUST_CHECK bool keeper_flush(struct keeper *k, int timeout_ms, struct error *err);

struct keeper_state {
    int64_t size;  /* Of the latest checkpoint that this worker has seen. */
    bool diverged; /* The topic has a checkpoint that the ledger does not extend. */
    bool failing;  /* The last round failed. */
    struct error failure;
};
/* Thread-safe. */
struct keeper_state keeper_state(struct keeper *k);

/* Ends the thread and frees it, within two seconds. Accepts NULL. */
void keeper_stop(struct keeper *k);

#endif
