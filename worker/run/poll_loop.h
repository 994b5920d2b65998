/* worker/run/poll_loop.h: the worker's main loop. It polls, and submits each shard's batch when that is due
 * and its committer is free. */
#ifndef WORKER_RUN_POLL_LOOP_H
#define WORKER_RUN_POLL_LOOP_H

#include "worker/run/commit/commit_pool.h"
#include "worker/run/consume/lag.h"

struct poll_loop {
    struct fetcher fetcher;
    struct lag_monitor lag_monitor;
    struct commit_pool *commit_pool;
    bool finished; /* The audit has reached the end that the settings give it. */
};

/* One turn, which waits some milliseconds at most. The worker cannot go on after a failure. */
MUST_CHECK bool poll_loop_turn(struct poll_loop *l, struct error *err);
/* Takes back the batches that are done by the deadline. *idle says that no committer has one. */
MUST_CHECK bool poll_loop_collect(struct poll_loop *l, int64_t deadline_ms, bool *idle, struct error *err);

#endif
