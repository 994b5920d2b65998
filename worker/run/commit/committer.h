/* worker/run/commit/committer.h: commits batches over one connection, a transaction at a time. Not
 * thread-safe. */
#ifndef WORKER_RUN_COMMIT_COMMITTER_H
#define WORKER_RUN_COMMIT_COMMITTER_H

#include "worker/run/commit/store.h"
#include "worker/run/publish/publisher.h"

struct committer {
    const struct run_context *context;
    struct db *db;
    struct store *store;
    struct publisher *publisher; /* May be NULL. */

    int64_t round_trip_us; /* The shortest that reading the offsets has taken, or 0 before it has. */
    size_t max_items;      /* In one transaction. */
    unsigned failures;     /* In a row. */
    unsigned checked;      /* The connection on which the audit was last found as it should be. */
    struct partition_offsets after;
};

/* Takes the connection. */
struct committer committer_make(const struct run_context *context, struct db *db, struct session_cache *cache,
                                struct publisher *publisher);
void committer_free(struct committer *c);

/* Runs the next transaction of a batch that is not done. After one that failed and may be tried again,
 * c->failures is above 0 and *err says why. False only for an error that trying again cannot mend. */
MUST_CHECK bool committer_step(struct committer *c, struct batch *b, struct error *err);

#endif
