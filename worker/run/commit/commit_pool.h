/* worker/run/commit/commit_pool.h: a thread for each committer, so that one can copy while another waits for
 * the disk. They stand to each other as separate workers do, and none waits for another. */
#ifndef WORKER_RUN_COMMIT_COMMIT_POOL_H
#define WORKER_RUN_COMMIT_COMMIT_POOL_H

#include "worker/run/commit/committer.h"

struct commit_pool;

/* Takes the connection, and opens the others when they are first needed. `publisher` may be NULL. */
struct commit_pool *commit_pool_start(const struct run_context *context, struct db *db,
                                      struct publisher *publisher);
/* Lets the transactions under way end, and retries nothing. Accepts NULL. */
void commit_pool_stop(struct commit_pool *pool);

/* Has that committer, which must have no batch, commit this one through any outage. */
void commit_pool_submit(struct commit_pool *pool, size_t committer, struct batch *b);
/* Sets *done to a committer whose batch the caller has back, or to SIZE_MAX if there is none by the deadline.
 * False if a committer has met an error that trying again cannot mend. */
MUST_CHECK bool commit_pool_collect(struct commit_pool *pool, int64_t deadline_ms, size_t *done,
                                    struct error *err);
/* Updates the health of the database and the cache's metrics. Call it several times a second. */
void commit_pool_report(struct commit_pool *pool);

#endif
