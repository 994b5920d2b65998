#include "worker/run/commit/commit_pool.h"

#include <assert.h>

struct hand {
    struct committer *committer;
    struct portion portion;
    bool busy;
};

struct commit_pool {
    const struct run_context *context;
    struct job *job;
    bool refreshing;
    size_t size;
    struct hand hands[];
};

struct commit_pool *commit_pool_start(const struct run_context *context, struct db *db,
                                      struct publisher *publisher)
{
    struct commit_pool *c = mem_new(1, sizeof *c + context->settings->connections * sizeof *c->hands);
    c->context = context;
    c->size = context->settings->connections;
    for (size_t i = 0; i < c->size; i++) {
        struct error err;
        db = i == 0 ? db : db_from_settings(&context->settings->db, "worker", &err);
        assert(db); /* The same settings made the first. */
        c->hands[i].committer = committer_start(context, db, publisher);
    }
    return c;
}

void commit_pool_stop(struct commit_pool *c)
{
    for (size_t i = 0; c && i < c->size; i++) {
        struct portion *portion = &c->hands[i].portion;
        committer_stop(c->hands[i].committer);
        free(portion->refs.items);
        free(portion->offsets.items);
        free(portion->stored.items);
    }
    free(c);
}

static void set_to_work(struct hand *h)
{
    h->busy = true;
    committer_submit(h->committer, &h->portion);
}

/* Only once every portion has committed, or it would read offsets that are about to move. */
static void start_refresh(struct commit_pool *c)
{
    struct hand *h = &c->hands[0];
    h->portion.refs.count = 0;
    h->portion.refresh = c->refreshing = true;
    set_to_work(h);
}

/* Fixed, so that a session's cache outlasts a rebalance. Multiples of the golden ratio spread any run of
 * partitions evenly, and also every second or third one, which is what a group deals out. */
static struct portion *portion_of(struct commit_pool *c, int32_t partition)
{
    uint32_t fraction = (uint32_t)partition * UINT32_C(0x9e3779b9);
    return &c->hands[(uint64_t)fraction * c->size >> 32].portion;
}

void commit_pool_submit(struct commit_pool *c, struct job *job)
{
    c->job = job;
    c->refreshing = job->stale = false;
    for (size_t i = 0; i < c->size; i++) {
        struct portion *portion = &c->hands[i].portion;
        portion->job = job;
        portion->refs.count = portion->offsets.count = 0;
        portion->refresh = portion->stale = false;
    }
    for (size_t i = 0; i < job->offsets.count; i++) {
        struct portion *portion = portion_of(c, job->offsets.items[i].partition);
        VEC_PUSH(portion->offsets, job->offsets.items[i]);
    }
    for (size_t i = 0; i < job->batch.items.count; i++) {
        struct portion *portion = portion_of(c, job->batch.items.items[i].partition);
        VEC_PUSH(portion->refs, job->batch.items.items[i]);
    }
    bool idle = true;
    for (size_t i = 0; i < c->size && job->offsets.count > 0; i++) {
        /* One whose share of the cache has shrunk has work too. */
        struct portion *portion = &c->hands[i].portion;
        size_t share = c->context->settings->cache_bytes / job->offsets.count * portion->offsets.count;
        bool has_work = portion->refs.count > 0 || share < portion->cache_bytes;
        portion->cache_bytes = share;
        if (has_work)
            set_to_work(&c->hands[i]);
        idle &= !has_work;
    }
    if (job->refresh && idle)
        start_refresh(c);
}

static bool wait_for_all(struct commit_pool *c, int64_t deadline_ms, bool *done, struct error *err)
{
    *done = true;
    for (size_t i = 0; i < c->size; i++) {
        struct hand *h = &c->hands[i];
        bool back = !h->busy;
        if (h->busy && !committer_collect(h->committer, deadline_ms, &back, err))
            return false;
        h->busy = !back;
        *done &= back;
    }
    for (size_t i = 0; *done && i < c->size; i++)
        c->job->stale |= c->hands[i].portion.stale;
    return true;
}

static void gather(struct commit_pool *c)
{
    struct job *job = c->job;
    for (size_t i = 0; i < job->offsets.count; i++) {
        int32_t partition = job->offsets.items[i].partition;
        job->offsets.items[i] = offsets_find(&portion_of(c, partition)->offsets, partition);
    }
    offsets_copy(&job->stored, &c->hands[0].portion.stored);
    size_t bytes = 0, sessions = 0;
    for (size_t i = 0; i < c->size; i++) {
        bytes += c->hands[i].portion.cached_bytes;
        sessions += c->hands[i].portion.cached_sessions;
    }
    metrics_set(c->context->metrics, METRIC_CACHE_BYTES, (double)bytes);
    metrics_set(c->context->metrics, METRIC_CACHE_SESSIONS, (double)sessions);
}

bool commit_pool_collect(struct commit_pool *c, int64_t deadline_ms, bool *done, struct error *err)
{
    for (;;) {
        if (!wait_for_all(c, deadline_ms, done, err))
            return false;
        if (!*done)
            return true;
        if (!c->job->refresh || c->job->stale || c->refreshing)
            break;
        start_refresh(c);
    }
    gather(c);
    return true;
}
