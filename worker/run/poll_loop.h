/* worker/run/poll_loop.h: the poll loop. It fills one job while the committer has the other. */
#ifndef WORKER_RUN_POLL_LOOP_H
#define WORKER_RUN_POLL_LOOP_H

#include "worker/os/shutdown.h"
#include "worker/run/commit/commit_pool.h"
#include "worker/run/consume/lag.h"
#include "worker/run/ledger/ledger_writer.h"

struct loop {
    const struct run_context *context;
    struct shutdown *shutdown;
    struct commit_pool *commit_pool;
    struct ledger_writer *ledger_writer;
    struct fetcher fetcher;
    struct lag_monitor lag_monitor;
    struct job jobs[2];
    struct job *away; /* The job that the committer has, or NULL. */
    int64_t refreshed_ms;
    bool announced, finished;
};

/* Runs until the plan's end, a signal, or an error that trying again cannot mend. */
MUST_CHECK bool loop_run(struct loop *l, struct error *err);

#endif
