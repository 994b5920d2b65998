#include "worker/run/commit/committer.h"

#include "worker/os/system.h"
#include "worker/os/thread.h"
#include "worker/run/commit/store.h"
#include "worker/run/shared/audit_setup.h"

enum {
    WINDOW_MAX = 1 << 20,
    SLOW_US = 1000000,
};

struct committer {
    const struct run_context *context;
    struct publisher *publisher;
    pthread_t thread;

    /* The thread's own. */
    struct db *db;
    struct store *store;
    size_t window;    /* The most items in one transaction. It follows how long they take. */
    unsigned checked; /* The connection on which the audit was last found as it should be. */
    struct partition_offsets after;

    struct guard guard;      /* Over the rest. */
    struct portion *portion; /* NULL once it is done. */
    bool stopping, failed;
    struct error failure;
};

static bool record_gaps(struct committer *c, const struct portion *p, const struct item_ref *refs,
                        size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (refs[i].kind != ITEM_GAP)
            continue;
        const struct item *item = refs[i].item;
        offsets_copy(&c->after, &p->offsets);
        job_advance(p->job, refs, i, &c->after);
        struct partition_offset stored = offsets_find(&c->after, item->origin.partition);
        if (!offsets_record_gap(c->db, c->context->settings->kafka.topic, &stored, item->origin.offset,
                                item->why, err))
            return false;
    }
    return true;
}

/* The offsets are locked and compared first, and moved in the transaction that stores their effects. So
 * whoever commits a range first has applied it, and anyone else finds the portion stale. */
static bool write_window(struct committer *c, struct portion *p, const struct item_ref *refs, size_t *count,
                         struct commit_stats *stats, struct error *err)
{
    const char *topic = c->context->settings->kafka.topic;
    if (!offsets_read(c->db, topic, &p->offsets, &p->stored, err))
        return false;
    p->stale = !offsets_agree(&p->offsets, &p->stored);
    if (p->stale)
        return true;
    if (!store_apply(c->store, &p->job->batch, refs, count, stats, err) ||
        !record_gaps(c, p, refs, *count, err))
        return false;
    offsets_copy(&c->after, &p->offsets);
    job_advance(p->job, refs, *count, &c->after);
    return offsets_write(c->db, topic, &p->offsets, &c->after, err);
}

/* A new connection may lead to a database that was restored, migrated or replaced. */
static bool begin(struct committer *c, struct error *err)
{
    while (db_begin(c->db, DB_WORKER, err)) {
        if (c->checked == db_connections(c->db))
            return true;
        db_rollback(c->db);
        if (!audit_check_policy(c->db, c->context->settings->policy, err))
            return false;
        c->checked = db_connections(c->db);
    }
    return false;
}

static void wake_publisher(struct committer *c, const struct commit_stats *stats)
{
    bool kinds[OUTPUT_KINDS] = {[OUTPUT_SEAL] = stats->seals > 0, [OUTPUT_REJECTION] = stats->rejected > 0};
    for (size_t i = 0; i < CHECK_COUNT; i++)
        kinds[OUTPUT_ADVISORY] |= stats->advisories[i] > 0;
    if (c->publisher)
        publisher_wake(c->publisher, kinds);
}

/* Commits some of the items from *from on, and moves *from past them. */
static bool commit_window(struct committer *c, struct portion *p, size_t *from, struct error *err)
{
    size_t left = p->refs.count - *from;
    size_t size = left < c->window ? left : c->window, count = size;
    struct commit_stats stats = {0};
    int64_t start = system_us();
    bool ok =
        db_end(c->db, begin(c, err) && write_window(c, p, p->refs.items + *from, &count, &stats, err), err);
    int64_t took = system_us() - start;
    store_settle(c->store, ok);

    if (took > SLOW_US || count < size)
        c->window = took > SLOW_US ? (count + 1) / 2 : 2 * count;
    else if (ok && size == c->window && c->window < WINDOW_MAX)
        c->window *= 2;

    if (ok && !p->stale) {
        metrics_commit(c->context->metrics, &stats, took);
        wake_publisher(c, &stats);
        offsets_copy(&p->offsets, &c->after);
        *from += count;
    }
    return ok;
}

static bool refresh(struct committer *c, struct portion *p, struct error *err)
{
    return db_end(
        c->db, begin(c, err) && offsets_read(c->db, c->context->settings->kafka.topic, NULL, &p->stored, err),
        err);
}

/* False if the thread is to stop. */
static bool wait_to_retry(struct committer *c, unsigned failures)
{
    int64_t deadline = system_ms() + thread_backoff_ms(failures);
    guard_lock(&c->guard);
    while (!c->stopping && guard_wait(&c->guard, deadline))
        continue;
    bool go_on = !c->stopping;
    guard_unlock(&c->guard);
    return go_on;
}

static bool do_portion(struct committer *c, struct portion *p, struct error *err)
{
    size_t from = 0;
    unsigned failures = 0;
    p->stale = false;
    store_resize(c->store, p->cache_bytes);
    for (bool refreshed = !p->refresh; !p->stale && (from < p->refs.count || !refreshed);) {
        bool ok = from < p->refs.count ? commit_window(c, p, &from, err) : (refreshed = refresh(c, p, err));
        if (!ok && err->code != ERROR_RETRY)
            return false;
        failures = ok ? 0 : failures + 1;
        /* One failure is an ordinary race with another worker. */
        if (failures != 1)
            health_report(c->context->health, PART_DATABASE, ok ? NULL : err);
        if (!ok && !wait_to_retry(c, failures))
            p->stale = true;
    }
    p->cached_bytes = store_cached_bytes(c->store);
    p->cached_sessions = store_cached_sessions(c->store);
    return true;
}

static void *work(void *argument)
{
    struct committer *c = argument;
    guard_lock(&c->guard);
    while (!c->stopping && !c->failed) {
        struct portion *p = c->portion;
        if (!p) {
            guard_wait(&c->guard, INT64_MAX);
            continue;
        }
        guard_unlock(&c->guard);
        struct error err = {0};
        bool ok = do_portion(c, p, &err);
        guard_lock(&c->guard);
        c->portion = NULL;
        c->failed = !ok;
        c->failure = err;
        guard_announce(&c->guard);
        guard_lock(&c->guard);
    }
    guard_unlock(&c->guard);
    return NULL;
}

struct committer *committer_start(const struct run_context *context, struct db *db,
                                  struct publisher *publisher)
{
    struct committer *c = mem_new(1, sizeof *c);
    c->context = context;
    c->publisher = publisher;
    c->db = db;
    c->checked = db_connections(db);
    c->window = WINDOW_MAX;
    c->store = store_new(db, &(struct store_options){
                                 .policy = context->settings->policy,
                                 .topic = context->settings->kafka.topic,
                                 .seed = context->seed,
                                 .keep_prose = context->settings->keep_prose,
                                 .publish = context->settings->publish,
                             });
    guard_init(&c->guard);
    c->thread = thread_start("commit", work, c);
    return c;
}

void committer_stop(struct committer *c)
{
    if (!c)
        return;
    guard_lock(&c->guard);
    c->stopping = true;
    guard_announce(&c->guard);
    pthread_join(c->thread, NULL);
    guard_destroy(&c->guard);
    store_free(c->store);
    db_free(c->db);
    free(c->after.items);
    free(c);
}

void committer_submit(struct committer *c, struct portion *p)
{
    guard_lock(&c->guard);
    c->portion = p;
    guard_announce(&c->guard);
}

bool committer_collect(struct committer *c, int64_t deadline_ms, bool *done, struct error *err)
{
    guard_lock(&c->guard);
    while (c->portion && guard_wait(&c->guard, deadline_ms))
        continue;
    *done = !c->portion;
    bool ok = !c->failed;
    if (!ok)
        *err = c->failure;
    guard_unlock(&c->guard);
    return ok;
}
