#include "worker/run/pipeline.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "worker/run/audit_setup.h"
#include "worker/kafka/admin.h"
#include "worker/run/poll_loop.h"
#include "worker/run/health/health_server.h"
#include "worker/os/log.h"
#include "worker/os/system.h"

enum {
    CONTACT_MS = 6000,
    FINISH_MS = 60000,
    FAREWELL_MS = 2000,
};

const struct option pipeline_options[] = {
    {.name = "cache-mb", .value = "N", .fallback = "256", .help = "the memory for cached sessions, in MiB"},
    {.name = "db-connections",
     .value = "N",
     .fallback = "2",
     .help = "how many PostgreSQL connections share the partitions and the cache"},
    {.name = "accept-gap",
     .help =
         "go on from the oldest message, and record the gap, if the topic was recreated or retention has passed the stored offset"},
    {.name = "transaction-timeout",
     .value = "DURATION",
     .fallback = "15s",
     .help = "how long a frozen worker may hold its locks in PostgreSQL"},
    {.name = "listen", .value = "HOST:PORT", .help = "serve /healthz, /readyz and /metrics there"},
    {0},
};

const struct option pipeline_topic_options[] = {
    {.name = "advisories-topic",
     .value = "TOPIC",
     .fallback = "advisories",
     .help = "the topic of advisories"},
    {.name = "seals-topic", .value = "TOPIC", .fallback = "seals", .help = "the topic of seals"},
    {.name = "checkpoints-topic",
     .value = "TOPIC",
     .fallback = "checkpoints",
     .help = "the topic of the ledger's checkpoints"},
    {.name = "rejected-topic",
     .value = "TOPIC",
     .help = "the topic of rejected events; if not given, that of events with .rejected added"},
    {.name = "create-topics", .help = "create the topics that are missing"},
    {.name = "partitions",
     .value = "N",
     .fallback = "12",
     .help = "how many partitions --create-topics gives the topic of events"},
    {0},
};

struct pipeline {
    struct run_context shared;
    struct buf rejected_topic;
    const char *checkpoints_topic;
    struct monitor *monitor;
    struct publisher *publisher;
    struct loop loop;
};

static bool check_topics(const struct pipeline *p, struct error *err)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    const char *const *outputs = p->shared.output_topics;
    const char *names[] = {p->shared.plan->topic, outputs[OUTPUT_ADVISORY], outputs[OUTPUT_SEAL],
                           outputs[OUTPUT_REJECTION], p->checkpoints_topic};
    for (size_t i = 0; i < (p->shared.plan->publish ? COUNT_OF(names) : 1); i++) {
        struct slice name = slice_of(names[i]);
        if (name.len == 0 || name.len > 249 || strspn(name.ptr, allowed) != name.len)
            return error_set(err, ERROR_FATAL,
                             "%s cannot name a topic; use up to 249 letters, digits, '.', '_' and '-'",
                             text_quote(name).text);
        if (i > 0 && slice_equal(name, slice_of(names[0])))
            return error_set(err, ERROR_FATAL,
                             "%s is the topic of events, so the worker would read its own outputs; "
                             "give them another topic",
                             text_quote(name).text);
    }
    return true;
}

static bool read_settings(struct pipeline *p, struct error *err)
{
    struct run_context *s = &p->shared;
    const char *rejected = args_text(s->args, "rejected-topic");
    buf_printf(&p->rejected_topic, "%s.rejected", s->plan->topic);
    s->audit = args_text(s->args, "audit");
    s->output_topics[OUTPUT_ADVISORY] = args_text(s->args, "advisories-topic");
    s->output_topics[OUTPUT_SEAL] = args_text(s->args, "seals-topic");
    s->output_topics[OUTPUT_REJECTION] = rejected ? rejected : buf_string(&p->rejected_topic);
    p->checkpoints_topic = s->plan->publish ? args_text(s->args, "checkpoints-topic") : NULL;
    s->accept_gap = args_switch(s->args, "accept-gap");
    s->seed = system_seed();
    int64_t cache_mb = 0, connections = 1;
    if (!args_int(s->args, "cache-mb", 1, (int64_t)(SIZE_MAX >> 21 < 1 << 22 ? SIZE_MAX >> 21 : 1 << 22),
                  &cache_mb, err) ||
        !args_int(s->args, "db-connections", 1, 64, &connections, err) ||
        !args_duration(s->args, "transaction-timeout", &s->patience_ms, err) || !check_topics(p, err))
        return false;
    s->connections = (size_t)connections;
    s->cache_bytes = (size_t)cache_mb << 20;
    return (s->patience_ms >= 1000 && s->patience_ms <= 3600000) ||
           error_set(err, ERROR_FATAL, "--transaction-timeout must be from 1s to 1h");
}

/* Checkpoints have one key for each origin, and the last one must outlive any retention. */
static bool create_topics(const struct pipeline *p, struct error *err)
{
    static const struct kafka_setting roomy[] = {{"max.message.bytes", "17825792", false}, {0}};
    static const struct kafka_setting compacted[] = {{"cleanup.policy", "compact", false}, {0}};
    const struct run_context *s = &p->shared;
    struct kafka *k = p->loop.fetcher.consumer.kafka;
    int64_t partitions = 1;
    return args_int(s->args, "partitions", 1, 100000, &partitions, err) &&
           admin_create_topic(k, s->plan->topic, (int32_t)partitions, roomy, err) &&
           (!s->plan->publish || (admin_create_topic(k, s->output_topics[OUTPUT_ADVISORY], 1, NULL, err) &&
                                  admin_create_topic(k, s->output_topics[OUTPUT_SEAL], 1, NULL, err) &&
                                  admin_create_topic(k, s->output_topics[OUTPUT_REJECTION], 1, roomy, err) &&
                                  admin_create_topic(k, p->checkpoints_topic, 1, compacted, err)));
}

/* A server that cannot be reached at the start is taken for a wrong setting, and ends the worker with one
 * line. Later on it is an outage. */
static bool start(struct pipeline *p, struct error *err)
{
    struct run_context *s = &p->shared;
    struct loop *l = &p->loop;
    l->shared = s;
    l->lag_monitor.fetcher = &l->fetcher;
    l->jobs[0].batch.seed = l->jobs[1].batch.seed = s->seed;
    if (!fetcher_open(&l->fetcher, s, &l->jobs[0], err))
        return false;

    struct db *db = shared_db(s, "worker", err);
    const char *address = args_text(s->args, "listen");
    int migrations = 0;
    int32_t none;
    if (!db || !kafka_partitions(l->fetcher.consumer.kafka, NULL, CONTACT_MS, &none, err) ||
        !audit_setup(db, s->plan->policy, &migrations, err) ||
        !audit_check_policy(db, s->plan->policy, err) ||
        (args_switch(s->args, "create-topics") && !create_topics(p, err)) ||
        !lag_monitor_begin(&l->lag_monitor, err) || !(l->ledger_writer = ledger_writer_start(s->args, p->checkpoints_topic, err)) ||
        (address && !(p->monitor = monitor_start(address, s->health, s->metrics, err))) ||
        (s->plan->publish && !(p->publisher = publisher_start(s, err)))) {
        db_free(db);
        return false;
    }
    l->commit_pool = commit_pool_start(s, db, p->publisher);
    log_info("loopseal %s is reading %s into the audit %s%s", LOOPSEAL_VERSION,
             text_quote(slice_of(s->plan->topic)).text, text_quote(slice_of(s->audit)).text,
             migrations == 0                 ? ""
             : migrations == audit_version() ? ", which is new"
                                             : ", which it has migrated");
    return true;
}

/* At the end of a plan, all that was committed must be published. On a signal it is only a courtesy, since
 * the outbox and the ledger's queue keep it for the next worker. */
static bool flush(struct pipeline *p, bool finished, struct error *err)
{
    int timeout_ms = finished ? FINISH_MS : FAREWELL_MS / 2;
    struct error why;
    if ((!p->publisher || publisher_flush(p->publisher, timeout_ms, &why)) &&
        ledger_writer_flush(p->loop.ledger_writer, timeout_ms, &why))
        return true;
    if (finished)
        *err = why;
    else
        log_warning("%s", why.message);
    return !finished;
}

static void summarize(const struct run_context *s)
{
    struct tally t = metrics_total(s->metrics);
    uint64_t advisories = 0;
    for (size_t i = 0; i < CHECK_COUNT; i++)
        advisories += t.advisories[i];
    log_info("stored %" PRIu64 ", redelivered %" PRIu64 ", rejected %" PRIu64 "; advisories %" PRIu64
             ", seals %" PRIu64,
             t.stored, t.redelivered, t.rejected, advisories, t.seals);
}

static void release(struct pipeline *p)
{
    struct loop *l = &p->loop;
    /* First, so that the group hands the partitions on even if PostgreSQL does not answer. */
    fetcher_close(&l->fetcher);
    commit_pool_stop(l->commit_pool);
    publisher_stop(p->publisher);
    ledger_writer_stop(l->ledger_writer);
    monitor_stop(p->monitor);
    lag_monitor_free(&l->lag_monitor);
    job_free(&l->jobs[0]);
    job_free(&l->jobs[1]);
    buf_free(&p->rejected_topic);
    metrics_free(p->shared.metrics);
    health_free(p->shared.health);
}

bool pipeline_run(const struct args *args, const struct pipeline_plan *plan, bool *finished,
                  struct error *err)
{
    bool has_end = plan->exit_at_end || plan->ranges;
    struct pipeline p = {
        .shared = {.args = args, .plan = plan, .health = health_new(), .metrics = metrics_new()}};
    struct shutdown *shutdown = p.loop.shutdown = shutdown_begin(has_end ? STATUS_FAILED : STATUS_CLEAN);
    bool ok =
        read_settings(&p, err) && start(&p, err) && loop_run(&p.loop, err) && flush(&p, p.loop.finished, err);
    *finished = ok && p.loop.finished;
    if (ok)
        summarize(&p.shared);
    /* The caller of a plan with spans has more to do, so being cut short there is a failure. */
    bool clean = ok && !plan->ranges && (*finished || !has_end);
    shutdown_leave(shutdown, clean ? STATUS_CLEAN : STATUS_FAILED, ok ? NULL : err);
    release(&p);
    shutdown_end(shutdown);
    return ok;
}
