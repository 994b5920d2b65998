#include "worker/finalize/idle_finalizer.h"

#include "worker/finalize/finalize.h"
#include "worker/os/log.h"
#include "worker/os/system.h"
#include "worker/os/thread.h"

enum {
    SHORTEST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 60000,
    /* A search reads every session's row, so the pause after it is at least this many times as long. */
    PAUSE_FOR_SEARCH = 20,
};

struct idle_finalizer {
    struct db *db;
    const struct kafka_settings *kafka;
    struct event_producer *producer; /* NULL after a failure. */
    int64_t idle_ms;
    pthread_t thread;
    struct guard guard; /* Over `stopping`. */
    bool stopping;
};

/* False if it is to stop. */
static bool pause_for(struct idle_finalizer *f, int64_t ms)
{
    int64_t until = system_ms() + ms;
    guard_lock(&f->guard);
    while (!f->stopping && guard_wait(&f->guard, until))
        continue;
    bool stopping = f->stopping;
    guard_unlock(&f->guard);
    return !stopping;
}

/* Waits for the last event, since until then another search would find the same sessions. */
static bool await_applied(struct idle_finalizer *f, const struct finalize_targets *sent, struct error *err)
{
    bool applied = sent->count == 0;
    for (int64_t until = system_ms() + LONGEST_PAUSE_MS;
         !applied && system_ms() < until && pause_for(f, SHORTEST_PAUSE_MS);) {
        bool ok = db_begin(f->db, DB_READ, err) &&
                  finalizer_applied(f->db, f->kafka->topic, &sent->items[sent->count - 1], &applied, err);
        db_rollback(f->db);
        if (!ok && !applied)
            return false;
    }
    return true;
}

static bool finalize_idle(struct idle_finalizer *f, int64_t *search_ms, struct error *err)
{
    if (!f->producer && !(f->producer = event_producer_open(f->kafka, err)))
        return false;
    SCOPED_ARENA(arena);
    struct finalizer c = {.db = f->db,
                          .scope.all_tenants = true,
                          .arena = &arena,
                          .event_producer = f->producer,
                          .topic = f->kafka->topic};
    int64_t started = system_ms();
    bool ok = db_begin(f->db, DB_READ, err) && finalizer_choose_idle(&c, f->idle_ms, err);
    *search_ms = ok ? system_ms() - started : 0;
    ok = ok && finalizer_send(&c, err) && await_applied(f, &c.sessions, err);
    if (!ok) {
        db_rollback(f->db);
        event_producer_close(f->producer);
        f->producer = NULL;
    }
    free(c.sessions.items);
    return ok;
}

static void *work(void *context)
{
    struct idle_finalizer *f = context;
    bool failing = false;
    for (int64_t search_ms = 0;;) {
        int64_t ms =
            f->idle_ms / 4 > search_ms * PAUSE_FOR_SEARCH ? f->idle_ms / 4 : search_ms * PAUSE_FOR_SEARCH;
        if (!pause_for(f, ms < SHORTEST_PAUSE_MS  ? SHORTEST_PAUSE_MS
                          : ms < LONGEST_PAUSE_MS ? ms
                                                  : LONGEST_PAUSE_MS))
            return NULL;
        struct error err;
        bool ok = finalize_idle(f, &search_ms, &err);
        if (!ok && !failing)
            log_warning("cannot finalize idle sessions for now: %s", err.message);
        failing = !ok;
    }
}

struct idle_finalizer *idle_finalizer_start(const struct db_settings *db, const struct kafka_settings *kafka,
                                            int64_t idle_ms, struct error *err)
{
    struct db *connection = db_from_settings(db, "idle", err);
    if (!connection)
        return NULL;
    struct idle_finalizer *f = mem_new(1, sizeof *f);
    *f = (struct idle_finalizer){.db = connection, .kafka = kafka, .idle_ms = idle_ms};
    guard_init(&f->guard);
    f->thread = thread_start("idle", work, f);
    return f;
}

void idle_finalizer_stop(struct idle_finalizer *f)
{
    if (!f)
        return;
    guard_lock(&f->guard);
    f->stopping = true;
    guard_announce(&f->guard);
    pthread_join(f->thread, NULL);
    guard_destroy(&f->guard);
    event_producer_close(f->producer);
    db_free(f->db);
    free(f);
}
