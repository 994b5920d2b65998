/* worker/run/commit/commit_pool.h: commits a job over several connections at once, so that one can copy while
 * another waits for the disk.
 *
 * The job's partitions are dealt out among committers, each with a connection and a cache of its own. They
 * stand to each other as separate workers do, so the same locks and comparisons keep them right. */
#ifndef WORKER_RUN_COMMIT_COMMIT_POOL_H
#define WORKER_RUN_COMMIT_COMMIT_POOL_H

#include "worker/run/commit/committer.h"

struct commit_pool;

/* Takes the connection, and opens the others when they are first needed. `publisher` may be NULL. */
struct commit_pool *commit_pool_start(const struct run_context *context, struct db *db,
                                      struct publisher *publisher);
void commit_pool_stop(struct commit_pool *c); /* Accepts NULL. */

/* As committer_submit and committer_collect. A job is stale if any portion of it is. */
void commit_pool_submit(struct commit_pool *c, struct job *job);
MUST_CHECK bool commit_pool_collect(struct commit_pool *c, int64_t deadline_ms, bool *done,
                                    struct error *err);

#endif
