#include "worker/run/poll_loop.h"

#include <malloc.h>

#include "worker/os/system.h"

enum {
    /* Once the committer is free, a batch that is not full ends at this age: soon when the worker has caught
     * up, later when it has a backlog and a few more milliseconds matter to nobody. */
    LINGER_MS = 5,
    BACKLOG_LINGER_MS = 250,
    BACKLOG = 5000,

    POLLS = 256, /* Between two looks at the committer. */
    TICK_MS = 10,
    WAIT_MS = 1000,      /* For the committer, before fetching is suspended so that polling can go on. */
    REFRESH_MS = 2000,   /* How soon a restored database rewinds quiet partitions. */
    END_REFRESH_MS = 50, /* How soon the end is noticed. */
    LEAVE_MS = 2000,
};

static bool is_full(const struct job *job)
{
    return batch_is_full(&job->batch);
}

static bool collect(struct loop *l, int64_t deadline_ms, struct error *err)
{
    bool done = false;
    if (l->away && !commit_pool_collect(l->commit_pool, deadline_ms, &done, err))
        return false;
    if (!done)
        return true;
    struct job *job = l->away;
    l->away = NULL;
    bool believed = job->refresh && job->epoch == l->fetcher.epoch;
    if (!fetcher_settle(&l->fetcher, job, err))
        return false;
    l->finished = believed && lag_monitor_own_part_done(&l->lag_monitor) &&
                  lag_monitor_all_done(&l->lag_monitor, &job->stored);
    batch_reset(&job->batch);
    return true;
}

static void submit_if_due(struct loop *l, int64_t now)
{
    struct fetcher *in = &l->fetcher;
    struct job *job = in->job;
    int64_t since_refresh = now - l->refreshed_ms;
    job->refresh = (!in->placed && in->consumer.settled) || since_refresh >= REFRESH_MS ||
                   (since_refresh >= END_REFRESH_MS && lag_monitor_own_part_done(&l->lag_monitor));
    bool ripe = job->batch.items.count > 0 &&
                now - job->opened_ms >= (l->lag_monitor.backlog > BACKLOG ? BACKLOG_LINGER_MS : LINGER_MS);
    if (!job->refresh && !ripe && !is_full(job))
        return;
    l->refreshed_ms = job->refresh ? now : l->refreshed_ms;
    l->away = fetcher_hand_over(in, job == &l->jobs[0] ? &l->jobs[1] : &l->jobs[0]);
    commit_pool_submit(l->commit_pool, l->away);
}

static bool poll_some(struct loop *l, struct error *err)
{
    struct fetcher *in = &l->fetcher;
    bool waiting = !in->suspended && (l->away || in->job->batch.items.count > 0);
    bool idle = false;
    for (int i = 0; i < POLLS && !idle && !in->refetch && (in->suspended || !is_full(in->job)); i++)
        if (!fetcher_poll(in, i > 0 ? 0 : waiting ? 2 : END_REFRESH_MS, &idle, err))
            return false;
    return true;
}

/* Waiting for the committer is no silence of the broker's, unless the process itself stood still. */
static bool make_room(struct loop *l, struct error *err)
{
    struct fetcher *in = &l->fetcher;
    int64_t start = system_ms();
    bool blocked = is_full(in->job) && !in->suspended;
    if (!collect(l, blocked ? start + WAIT_MS : 0, err))
        return false;
    int64_t now = system_ms();
    if (blocked && now - start <= WAIT_MS)
        in->heard_ms += now - start;
    if (!l->away && !l->finished)
        submit_if_due(l, now);
    if (in->refetch || (in->suspended ? !is_full(in->job) : blocked && is_full(in->job)))
        fetcher_suspend(in, is_full(in->job));
    return true;
}

static void tick(struct loop *l, int64_t now)
{
    const struct run_context *context = l->context;
    lag_monitor_tick(&l->lag_monitor, now);
    bool joined = l->fetcher.consumer.assignments > 0;
    health_heartbeat(context->health, joined);
    if (joined && !l->announced) {
        l->announced = true;
        shutdown_notify("READY=1");
    }
    struct ledger_writer_state ledger = ledger_writer_state(l->ledger_writer);
    metrics_set(context->metrics, METRIC_LEDGER_SIZE, (double)ledger.size);
    metrics_set(context->metrics, METRIC_LEDGER_DIVERGED, ledger.diverged);
    metrics_set(context->metrics, METRIC_LEDGER_FAILING, ledger.failing);
    health_note(context->health, PART_LEDGER, ledger.failing ? &ledger.failure : NULL);
}

/* Each fetch and each transaction frees megabytes that the next one wants again. By default glibc hands them
 * back to the kernel in between, and every page is faulted in anew. */
static void keep_freed_memory(void)
{
#if defined(M_TRIM_THRESHOLD)
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
}

bool loop_run(struct loop *l, struct error *err)
{
    keep_freed_memory();
    l->refreshed_ms = system_ms();
    for (int64_t tick_ms = 0; !l->finished && !shutdown_stopping(l->shutdown);) {
        int64_t now = system_ms();
        if (now >= tick_ms) {
            tick(l, now);
            tick_ms = now + TICK_MS;
        }
        if (!poll_some(l, err) || !make_room(l, err))
            return false;
    }
    /* What was read ahead is left to whoever reads the partitions next. */
    if (!collect(l, system_ms() + LEAVE_MS, err))
        return false;
    lag_monitor_commit_to_group(&l->lag_monitor);
    return true;
}
