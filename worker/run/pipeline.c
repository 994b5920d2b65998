#include "worker/run/pipeline.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "worker/kafka/admin.h"
#include "worker/os/log.h"
#include "worker/os/system.h"
#include "worker/run/health/health_server.h"
#include "worker/run/poll_loop.h"
#include "worker/run/shared/audit_setup.h"

enum {
    CONTACT_MS = 6000,
    FINISH_MS = 60000,
    LEAVE_MS = 1000,
};

struct pipeline {
    struct run_context context;

    struct monitor *monitor;
    struct publisher *publisher;
    struct loop loop;
};

/* Checkpoints have one key for each origin, and the last one must outlive any retention. */
static bool create_topics(const struct pipeline *p, struct error *err)
{
    static const struct kafka_property roomy[] = {{"max.message.bytes", "17825792", false}, {0}};
    static const struct kafka_property compacted[] = {{"cleanup.policy", "compact", false}, {0}};
    const struct run_settings *s = p->context.settings;
    struct kafka *k = p->loop.fetcher.consumer.kafka;
    return admin_create_topic(k, s->kafka.topic, s->create_partitions, roomy, err) &&
           (!s->publish || (admin_create_topic(k, s->output_topics[OUTPUT_ADVISORY], 1, NULL, err) &&
                            admin_create_topic(k, s->output_topics[OUTPUT_SEAL], 1, NULL, err) &&
                            admin_create_topic(k, s->output_topics[OUTPUT_REJECTION], 1, roomy, err) &&
                            admin_create_topic(k, s->ledger.topic, 1, compacted, err)));
}

/* A server that cannot be reached at the start is taken for a wrong setting, and ends the worker with one
 * line. Later on it is an outage. */
static bool start(struct pipeline *p, struct error *err)
{
    const struct run_settings *s = p->context.settings;
    struct loop *l = &p->loop;
    l->context = &p->context;
    l->lag_monitor.fetcher = &l->fetcher;
    l->jobs[0].batch.seed = l->jobs[1].batch.seed = p->context.seed;
    if (!fetcher_open(&l->fetcher, &p->context, &l->jobs[0], err))
        return false;

    struct db *db = db_from_settings(&s->db, "worker", err);

    int migrations = 0;
    int32_t none;
    if (!db || !kafka_partitions(l->fetcher.consumer.kafka, NULL, CONTACT_MS, &none, err) ||
        !audit_setup(db, s->policy, &migrations, err) || !audit_check_policy(db, s->policy, err) ||
        (s->create_partitions && !create_topics(p, err)) || !lag_monitor_begin(&l->lag_monitor, err) ||
        !(l->ledger_writer = ledger_writer_start(&s->ledger, &s->db, &s->kafka, err)) ||
        (s->listen && !(p->monitor = monitor_start(s->listen, p->context.health, p->context.metrics, err))) ||
        (s->publish && !(p->publisher = publisher_start(&p->context, err)))) {
        db_free(db);
        return false;
    }
    l->commit_pool = commit_pool_start(&p->context, db, p->publisher);
    log_info("loopseal %s is reading %s into the audit %s%s", LOOPSEAL_VERSION,
             text_quote(slice_of(s->kafka.topic)).text, text_quote(slice_of(s->db.audit)).text,
             migrations == 0                 ? ""
             : migrations == audit_version() ? ", which is new"
                                             : ", which it has migrated");
    return true;
}

/* At the end of a plan, all that was committed must be published. On a signal it is only a courtesy, since
 * the outbox and the ledger's queue keep it for the next worker. */
static bool flush(struct pipeline *p, bool finished, struct error *err)
{
    int timeout_ms = finished ? FINISH_MS : LEAVE_MS;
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
    struct commit_stats t = metrics_total(s->metrics);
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

    metrics_free(p->context.metrics);
    health_free(p->context.health);
}

bool pipeline_run(const struct run_settings *settings, bool *finished, struct error *err)
{
    bool has_end = settings->exit_at_end || settings->ranges;
    struct pipeline p = {
        .context = {
            .settings = settings, .seed = system_seed(), .health = health_new(), .metrics = metrics_new()}};
    struct shutdown *shutdown = p.loop.shutdown = shutdown_begin(has_end ? STATUS_FAILED : STATUS_CLEAN);
    bool ok = start(&p, err) && loop_run(&p.loop, err) && flush(&p, p.loop.finished, err);
    *finished = ok && p.loop.finished;
    if (ok)
        summarize(&p.context);
    /* The caller of a plan with spans has more to do, so being cut short there is a failure. */
    bool clean = ok && !settings->ranges && (*finished || !has_end);
    shutdown_leave(shutdown, clean ? STATUS_CLEAN : STATUS_FAILED, ok ? NULL : err);
    release(&p);
    shutdown_end(shutdown);
    return ok;
}
