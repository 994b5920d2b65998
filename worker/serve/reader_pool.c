#include "worker/serve/reader_pool.h"

#include <inttypes.h>
#include <sys/queue.h>

#include "worker/os/log.h"
#include "worker/os/system.h"
#include "worker/os/thread.h"
#include "worker/serve/api.h"

enum {
    GRACE_MS = 3000,
    IDLE_WAIT_MS = 60000,
};

/* Whoever waits for a job frees it, unless they abandon it to its reader. */
struct job {
    struct request *request;
    bool taken, done, abandoned;
    TAILQ_ENTRY(job) link;
};

struct reader {
    struct reader_pool *all;
    struct db *db;
    pthread_t thread;
};

struct reader_pool {
    struct reader *each;
    size_t count;
    struct db *offline; /* Never connected. */
    int64_t timeout_ms;

    struct guard guard; /* For what follows, and for every job. */
    TAILQ_HEAD(, job) queue;
    size_t busy;
    bool closed;
    bool failing; /* The last read failed, and the log says so. */
};

/* An outage is logged where it starts and ends, not for each request in between. */
static void note_health(struct reader_pool *r, const struct request *c)
{
    bool failed = c->status >= 500;
    if (failed && (!r->failing || c->error.code == ERROR_FATAL))
        log_error("%s: %s", c->route->path, c->error.message);
    if (!failed && r->failing)
        log_info("the database answers again");
    r->failing = failed && c->error.code == ERROR_RETRY;
}

static void *reader_main(void *context)
{
    struct reader *self = context;
    struct reader_pool *r = self->all;
    guard_lock(&r->guard);
    while (!r->closed) {
        struct job *job = TAILQ_FIRST(&r->queue);
        if (!job) {
            guard_wait(&r->guard, system_ms() + IDLE_WAIT_MS);
            continue;
        }
        TAILQ_REMOVE(&r->queue, job, link);
        job->taken = true;
        r->busy++;
        guard_unlock(&r->guard);

        api_answer(job->request, self->db);

        guard_lock(&r->guard);
        r->busy--;
        job->done = true;
        if (job->abandoned) {
            request_free(job->request);
            free(job);
        } else {
            note_health(r, job->request);
        }
        guard_announce(&r->guard);
        guard_lock(&r->guard);
    }
    guard_unlock(&r->guard);
    return NULL;
}

struct reader_pool *reader_pool_start(const char *conninfo, const char *audit, size_t count,
                                      int64_t timeout_ms, struct error *err)
{
    struct db *offline = db_new(conninfo, audit, "serve", err);
    if (!offline)
        return NULL;
    struct reader_pool *r = mem_new(1, sizeof *r);
    *r = (struct reader_pool){.each = mem_new(count, sizeof *r->each),
                              .count = count,
                              .offline = offline,
                              .timeout_ms = timeout_ms};
    guard_init(&r->guard);
    TAILQ_INIT(&r->queue);
    for (struct reader *one = r->each; one < r->each + count; one++) {
        one->all = r;
        one->db = db_new(conninfo, audit, "serve", err); /* The same names have just passed. */
        /* A little later than its caller gives up, who would otherwise be told of an outage. */
        db_set_read_limit(one->db, timeout_ms + 250);
        one->thread = thread_start("reader", reader_main, one);
    }
    return r;
}

static struct request *refuse_late(const struct reader_pool *r, bool taken, bool closed)
{
    struct request *c = request_new();
    if (closed)
        request_refuse(c, REFUSE_BUSY, "the server is stopping");
    else if (taken)
        request_refuse(c, REFUSE_TIMEOUT, "the database gave no answer within %" PRId64 " ms", r->timeout_ms);
    else
        request_refuse(c, REFUSE_BUSY, "every connection to the database is busy; try again");
    return c;
}

struct request *reader_pool_answer(struct reader_pool *r, struct request *c)
{
    if (c->route->offline) {
        api_answer(c, r->offline);
        return c;
    }
    int64_t deadline = system_ms() + r->timeout_ms;
    struct job *job = mem_new(1, sizeof *job);
    job->request = c;
    guard_lock(&r->guard);
    TAILQ_INSERT_TAIL(&r->queue, job, link);
    guard_announce(&r->guard);

    guard_lock(&r->guard);
    while (!job->done && !r->closed && guard_wait(&r->guard, deadline))
        continue;
    bool taken = job->taken, done = job->done, closed = r->closed;
    if (!taken)
        TAILQ_REMOVE(&r->queue, job, link);
    job->abandoned = taken && !done;
    guard_unlock(&r->guard);

    if (done || !taken)
        free(job);
    if (!taken)
        request_free(c);
    return done ? c : refuse_late(r, taken, closed);
}

void reader_pool_close(struct reader_pool *r)
{
    int64_t deadline = system_ms() + GRACE_MS;
    guard_lock(&r->guard);
    while ((r->busy || !TAILQ_EMPTY(&r->queue)) && guard_wait(&r->guard, deadline))
        continue;
    r->closed = true;
    guard_announce(&r->guard);
}

bool reader_pool_free(struct reader_pool *r)
{
    guard_lock(&r->guard);
    bool held_up = r->busy > 0;
    guard_unlock(&r->guard);
    for (size_t i = 0; held_up && i < r->count; i++)
        pthread_detach(r->each[i].thread);
    if (held_up)
        return false;
    for (size_t i = 0; i < r->count; i++) {
        pthread_join(r->each[i].thread, NULL);
        db_free(r->each[i].db);
    }
    guard_destroy(&r->guard);
    db_free(r->offline);
    free(r->each);
    free(r);
    return true;
}
