#include "worker/ledger/keeper.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "worker/ledger/bulletin.h"
#include "worker/ledger/keys.h"
#include "worker/ledger/round.h"
#include "worker/support/log.h"
#include "worker/support/system.h"

enum {
    ROUND_MS = 1000,
    RETRY_MS = 250, /* Before trying a failed round again for a flush. */
    STOP_MS = 2000,
    COMPLAINT_MS = 60000,
};

const struct option ledger_options[] = {
    {.name = "signing-key", .value = "FILE", .help = "sign checkpoints with this private key from keygen"},
    {0},
};

struct keeper {
    /* The thread's own. */
    struct db *db;
    struct bulletin *bulletin; /* NULL without a topic. */
    struct signer signer;
    bool signs;
    struct buf origin;
    struct head held;       /* The largest head of that origin that this worker saw committed. */
    struct buf unpublished; /* Another worker's checkpoint that the topic lacked in the last round. */
    int64_t complained_at;

    pthread_t thread;
    pthread_mutex_t lock; /* Guards all below. The thread alone writes `state`, `failure` and `flushed`. */
    pthread_cond_t changed;
    struct keeper_state state;
    struct error failure;
    uint64_t asked, flushed; /* Calls of keeper_flush, and how many of them are satisfied. */
    bool stopping, stopped;
};

static struct timespec deadline_in(int64_t ms)
{
    struct timespec at;
    clock_gettime(CLOCK_MONOTONIC, &at);
    int64_t ns = at.tv_nsec + ms % 1000 * 1000000;
    return (struct timespec){at.tv_sec + ms / 1000 + ns / 1000000000, ns % 1000000000};
}

/* Another worker's checkpoint is left to that worker for one round, after which it is taken for dead. */
static bool publish(struct keeper *k, const struct round *r, bool urgent, struct error *err)
{
    if (!k->bulletin || !r->note.ptr || r->diverged.size || bulletin_ends_with(k->bulletin, r->note))
        return true;
    if (r->stored || urgent || slice_equal(r->note, buf_slice(&k->unpublished)))
        return bulletin_post(k->bulletin, r->note, err);
    k->unpublished.len = 0;
    buf_add(&k->unpublished, r->note);
    return true;
}

static void record(struct keeper *k, const struct round *r)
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

    pthread_mutex_lock(&k->lock);
    k->state.size = (int64_t)r->head.size;
    k->state.diverged = diverged;
    pthread_mutex_unlock(&k->lock);
}

static bool keep(struct keeper *k, bool urgent, enum round_result *result, struct error *err)
{
    struct round_plan plan = {
        .origin = buf_slice(&k->origin),
        .held = k->held,
        .signer = k->signs ? &k->signer : NULL,
        /* Only at the start, or workers with the old key and the new would outbid each other for ever. */
        .replace_signature = k->held.size == 0,
    };
    /* The topic is read first: whatever is on it was committed earlier, so a sound database has it. */
    if (k->bulletin && plan.origin.len) {
        if (!bulletin_read(k->bulletin, plan.origin, err))
            return false;
        plan.published = *bulletin_largest(k->bulletin);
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

static void complain(struct keeper *k, bool ok, const struct error *err)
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
    struct keeper *k = context;
    pthread_mutex_lock(&k->lock);
    while (!k->stopping) {
        uint64_t asked = k->asked;
        bool urgent = asked > k->flushed;
        pthread_mutex_unlock(&k->lock);

        struct error err = {0};
        enum round_result result = ROUND_PARTIAL;
        bool ok = keep(k, urgent, &result, &err);
        complain(k, ok, &err);
        struct timespec next = deadline_in(pause_after(ok, result, urgent));

        pthread_mutex_lock(&k->lock);
        k->state.failing = !ok;
        k->failure = err;
        if (ok && result == ROUND_DONE)
            k->flushed = asked;
        pthread_cond_broadcast(&k->changed);
        while (!k->stopping && k->asked == asked && pthread_cond_timedwait(&k->changed, &k->lock, &next) == 0)
            continue;
    }
    pthread_mutex_unlock(&k->lock);

    bulletin_close(k->bulletin);
    db_free(k->db);
    pthread_mutex_lock(&k->lock);
    k->stopped = true;
    pthread_cond_broadcast(&k->changed);
    pthread_mutex_unlock(&k->lock);
    return NULL;
}

static void release(struct keeper *k)
{
    pthread_cond_destroy(&k->changed);
    pthread_mutex_destroy(&k->lock);
    buf_free(&k->origin);
    buf_free(&k->unpublished);
    explicit_bzero(&k->signer, sizeof k->signer);
    free(k);
}

static bool equip(struct keeper *k, const struct args *args, const char *topic, struct error *err)
{
    const char *path = args_text(args, "signing-key");
    k->signs = path != NULL;
    if (path && !keys_read_signer(path, &k->signer, err))
        return error_prefix(err, "--signing-key");
    k->db = db_new(args_text(args, "database"), args_text(args, "audit"), "ledger", err);
    if (k->db && topic)
        k->bulletin = bulletin_open(args, topic, db_audit(k->db), err);
    return k->db && (!topic || k->bulletin);
}

/* Signals are for the thread that started it. */
static bool launch(struct keeper *k, struct error *err)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&k->thread, NULL, work, k);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !failure || error_set(err, ERROR_FATAL, "cannot start the ledger's thread: %s", strerror(failure));
}

struct keeper *keeper_start(const struct args *args, const char *topic, struct error *err)
{
    struct keeper *k = mem_new(1, sizeof *k);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&k->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&k->lock, NULL);

    if (equip(k, args, topic, err) && launch(k, err))
        return k;
    bulletin_close(k->bulletin);
    db_free(k->db);
    release(k);
    return NULL;
}

bool keeper_flush(struct keeper *k, int timeout_ms, struct error *err)
{
    struct timespec deadline = deadline_in(timeout_ms);
    pthread_mutex_lock(&k->lock);
    uint64_t ticket = ++k->asked;
    pthread_cond_broadcast(&k->changed);
    while (k->flushed < ticket && pthread_cond_timedwait(&k->changed, &k->lock, &deadline) == 0)
        continue;
    bool done = k->flushed >= ticket;
    if (!done && k->state.failing)
        error_set(err, k->failure.code == ERROR_RETRY ? ERROR_RETRY : ERROR_FATAL, "%s", k->failure.message);
    else if (!done)
        error_set(err, ERROR_RETRY, "the ledger has not caught up with the seals yet");
    pthread_mutex_unlock(&k->lock);
    return done;
}

struct keeper_state keeper_state(struct keeper *k)
{
    pthread_mutex_lock(&k->lock);
    struct keeper_state state = k->state;
    pthread_mutex_unlock(&k->lock);
    return state;
}

void keeper_stop(struct keeper *k)
{
    if (!k)
        return;
    struct timespec deadline = deadline_in(STOP_MS);
    pthread_mutex_lock(&k->lock);
    k->stopping = true;
    pthread_cond_broadcast(&k->changed);
    while (!k->stopped && pthread_cond_timedwait(&k->changed, &k->lock, &deadline) == 0)
        continue;
    bool stopped = k->stopped;
    pthread_mutex_unlock(&k->lock);

    /* A thread that waits on a silent server is left to end with the process. That is as safe as a crash. */
    if (!stopped) {
        pthread_detach(k->thread);
        return;
    }
    pthread_join(k->thread, NULL);
    release(k);
}
