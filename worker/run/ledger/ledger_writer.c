#include "worker/run/ledger/ledger_writer.h"

#include <inttypes.h>

#include "worker/os/log.h"
#include "worker/os/system.h"
#include "worker/os/thread.h"
#include "worker/run/ledger/checkpoint_topic.h"
#include "worker/run/ledger/ledger_append.h"

enum {
    ROUND_MS = 1000,
    RETRY_MS = 250, /* Before trying a failed round again for a flush. */
    STOP_MS = 2000,
    COMPLAINT_MS = 60000,
};

struct ledger_writer {
    /* The thread's own. */
    struct db *db;
    struct checkpoint_topic *checkpoint_topic; /* NULL without a topic. */
    struct signer signer;
    bool signs;
    struct buf origin;
    struct head held;       /* The largest head of that origin that this worker saw committed. */
    struct buf unpublished; /* The checkpoint that the topic lacked in the last round. */
    int64_t complained_at;

    pthread_t thread;
    struct guard guard; /* Guards all below. The thread alone writes `state` and `flushed`. */
    struct ledger_writer_state state;
    uint64_t asked, flushed; /* Calls of ledger_writer_flush, and how many of them are satisfied. */
    bool stopping, stopped;
};

/* Another worker's checkpoint is left to that worker for one round, after which it is taken for dead. */
static bool publish(struct ledger_writer *k, const struct round *r, bool urgent, struct error *err)
{
    if (!k->checkpoint_topic || r->diverged.size)
        return true;
    /* A missing topic is told of before anything waits for it, but keeps no worker from finishing. */
    if (!r->note.ptr)
        return urgent || checkpoint_topic_exists(k->checkpoint_topic, err);
    if (checkpoint_topic_ends_with(k->checkpoint_topic, r->note))
        return true;
    bool due = r->stored || urgent || slice_equal(r->note, buf_slice(&k->unpublished));
    k->unpublished.len = 0;
    buf_add(&k->unpublished, r->note);
    return !due || (checkpoint_topic_exists(k->checkpoint_topic, err) &&
                    checkpoint_topic_post(k->checkpoint_topic, r->note, err));
}

static void record(struct ledger_writer *k, const struct round *r)
{
    bool diverged = r->diverged.size > 0;
    if (!diverged)
        k->held = r->head;
    if (diverged && !k->state.diverged)
        log_error("the ledger has diverged: at size %" PRIu64 " it does not extend its earlier checkpoint of "
                  "size %" PRIu64 ". Sealing goes on, but no checkpoint is signed or published. If the "
                  "database was restored, run `loopseal migrate --new-origin`",
                  r->head.size, r->diverged.size);
    if (!diverged && k->state.diverged)
        log_info("the ledger extends every known checkpoint of its origin again");
    if (r->unvouched)
        log_warning("signed a ledger of which neither this key nor the topic vouches for the first %" PRIu64
                    " seals; check them with `loopseal verify --checkpoint`",
                    r->unvouched);
    if (r->stored)
        log_debug("stored the checkpoint of size %" PRIu64, r->head.size);

    guard_lock(&k->guard);
    k->state.size = (int64_t)r->head.size;
    k->state.diverged = diverged;
    guard_unlock(&k->guard);
}

static bool keep(struct ledger_writer *k, bool urgent, enum round_result *result, struct error *err)
{
    struct round_plan plan = {
        .origin = buf_slice(&k->origin),
        .held = k->held,
        .signer = k->signs ? &k->signer : NULL,
        /* Only at the start, or workers with the old key and the new would outbid each other for ever. */
        .replace_signature = k->held.size == 0,
    };
    /* The topic is read first: whatever is on it was committed earlier, so a sound database has it. */
    if (k->checkpoint_topic && plan.origin.len) {
        if (!checkpoint_topic_read(k->checkpoint_topic, plan.origin, err))
            return false;
        plan.published = *checkpoint_topic_largest(k->checkpoint_topic);
    }

    SCOPED_ARENA(arena);
    struct round r;
    if (!round_run(k->db, &plan, &arena, &r, err))
        return false;
    *result = r.result;
    if (r.result == ROUND_NEW_ORIGIN) {
        k->origin.len = 0;
        buf_add(&k->origin, r.origin);
        k->held = (struct head){0};
        return true;
    }
    record(k, &r);
    return publish(k, &r, urgent, err);
}

static void complain(struct ledger_writer *k, bool ok, const struct error *err)
{
    if (ok && k->state.failing)
        log_info("the ledger is being kept again");
    if (!ok && (!k->state.failing || system_ms() - k->complained_at >= COMPLAINT_MS)) {
        log_at(err->code == ERROR_RETRY ? LOG_LEVEL_WARNING : LOG_LEVEL_ERROR, "ledger: %s", err->message);
        k->complained_at = system_ms();
    }
}

static int64_t pause_after(bool ok, enum round_result result, bool urgent)
{
    if (!ok)
        return urgent ? RETRY_MS : ROUND_MS;
    return result == ROUND_DONE ? ROUND_MS : 0;
}

static void *work(void *context)
{
    struct ledger_writer *k = context;
    guard_lock(&k->guard);
    while (!k->stopping) {
        uint64_t asked = k->asked;
        bool urgent = asked > k->flushed;
        guard_unlock(&k->guard);

        struct error err = {0};
        enum round_result result = ROUND_PARTIAL;
        bool ok = keep(k, urgent, &result, &err);
        complain(k, ok, &err);
        int64_t next = system_ms() + pause_after(ok, result, urgent);

        guard_lock(&k->guard);
        k->state.failing = !ok;
        k->state.failure = err;
        if (ok && result == ROUND_DONE)
            k->flushed = asked;
        guard_announce(&k->guard);
        guard_lock(&k->guard);
        while (!k->stopping && k->asked == asked && guard_wait(&k->guard, next))
            continue;
    }
    guard_unlock(&k->guard);

    checkpoint_topic_close(k->checkpoint_topic);
    db_free(k->db);
    guard_lock(&k->guard);
    k->stopped = true;
    guard_announce(&k->guard);
    return NULL;
}

static void release(struct ledger_writer *k)
{
    guard_destroy(&k->guard);
    buf_free(&k->origin);
    buf_free(&k->unpublished);
    explicit_bzero(&k->signer, sizeof k->signer);
    free(k);
}

struct ledger_writer *ledger_writer_start(const struct ledger_settings *settings,
                                          const struct db_settings *db, const struct kafka_settings *kafka,
                                          struct error *err)
{
    struct ledger_writer *k = mem_new(1, sizeof *k);
    guard_init(&k->guard);
    k->signs = settings->signer != NULL;
    if (k->signs)
        k->signer = *settings->signer;
    k->db = db_from_settings(db, "ledger", err);
    if (k->db && (!settings->topic ||
                  (k->checkpoint_topic = checkpoint_topic_open(kafka, settings->topic, db->audit, err)))) {
        k->thread = thread_start("ledger", work, k);
        return k;
    }
    checkpoint_topic_close(k->checkpoint_topic);
    db_free(k->db);
    release(k);
    return NULL;
}

bool ledger_writer_flush(struct ledger_writer *k, int timeout_ms, struct error *err)
{
    int64_t deadline = system_ms() + timeout_ms;
    guard_lock(&k->guard);
    uint64_t ticket = ++k->asked;
    guard_announce(&k->guard);
    guard_lock(&k->guard);
    while (k->flushed < ticket && guard_wait(&k->guard, deadline))
        continue;
    bool done = k->flushed >= ticket;
    if (!done && k->state.failing)
        error_set(err, k->state.failure.code == ERROR_RETRY ? ERROR_RETRY : ERROR_FATAL, "%s",
                  k->state.failure.message);
    else if (!done)
        error_set(err, ERROR_RETRY, "the ledger has not caught up with the seals yet");
    guard_unlock(&k->guard);
    return done;
}

struct ledger_writer_state ledger_writer_state(struct ledger_writer *k)
{
    guard_lock(&k->guard);
    struct ledger_writer_state state = k->state;
    guard_unlock(&k->guard);
    return state;
}

void ledger_writer_stop(struct ledger_writer *k)
{
    if (!k)
        return;
    int64_t deadline = system_ms() + STOP_MS;
    guard_lock(&k->guard);
    k->stopping = true;
    guard_announce(&k->guard);
    guard_lock(&k->guard);
    while (!k->stopped && guard_wait(&k->guard, deadline))
        continue;
    bool stopped = k->stopped;
    guard_unlock(&k->guard);

    /* A thread that waits on a silent server is left to end with the process. That is as safe as a crash. */
    if (!stopped) {
        pthread_detach(k->thread);
        return;
    }
    pthread_join(k->thread, NULL);
    release(k);
}
