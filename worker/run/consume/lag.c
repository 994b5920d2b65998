#include "worker/run/consume/lag.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"
#include "worker/kafka/admin.h"
#include "worker/os/log.h"
#include "worker/os/system.h"

enum {
    START_MS = 6000,
    ASK_MS = 2000,
    QUIET_MS = 5000, /* Without a message, before the brokers are asked whether they are there. */
    RETRY_MS = 500,
    REPORT_MS = 250,
    GROUP_COMMIT_MS = 2000,
};

static void learn_cleanup_policy(struct fetcher *in)
{
    SCOPED_BUF(policy);
    struct error unknown;
    bool was = in->compacted;
    if (admin_topic_setting(in->consumer.kafka, in->consumer.topic, "cleanup.policy", ASK_MS, &policy,
                            &unknown))
        in->compacted = strstr(buf_string(&policy), "compact") != NULL;
    if (in->compacted && !was)
        log_warning(
            "the topic %s is compacted, so Kafka keeps only the last event of each session, and can remove "
            "the others before they are audited; set cleanup.policy=delete",
            text_quote(slice_of(in->consumer.topic)).text);
}

static bool probe(struct lag_monitor *o, int32_t *partitions, struct error *err)
{
    struct fetcher *in = o->fetcher;
    bool ok = kafka_partitions(in->consumer.kafka, in->consumer.topic, ASK_MS, partitions, err);
    if (ok && (in->topic_in_doubt || !in->consumer.subscribed)) {
        learn_cleanup_policy(in);
        consumer_subscribe(&in->consumer);
        in->topic_in_doubt = false;
    }
    o->probe_ms = system_ms() + (ok ? QUIET_MS : RETRY_MS);
    return ok;
}

static bool set_goals(struct lag_monitor *o, int32_t partitions, struct error *err)
{
    struct consumer *c = &o->fetcher->consumer;
    const struct run_settings *plan = o->fetcher->context->settings;
    SCOPED_PARTITIONS(ends);
    for (int32_t p = 0; p < partitions; p++)
        consumer_list(c, ends, p, 0);
    /* A new topic's partitions can take a moment to get their leaders. */
    for (int64_t deadline = system_ms() + START_MS; !consumer_ends(c, ends, START_MS, err);
         system_sleep_ms(50))
        if (system_ms() > deadline)
            return false;
    *err = (struct error){0};
    for (int32_t p = 0; !plan->ranges && p < partitions; p++)
        VEC_PUSH(o->goals, (struct offset_range){p, OFFSET_NONE, ends->elems[p].offset});
    for (size_t i = 0; plan->ranges && i < plan->range_count; i++) {
        struct offset_range s = plan->ranges[i];
        if (s.partition >= partitions || s.until > ends->elems[s.partition].offset)
            return error_set(err, ERROR_FATAL,
                             "partition %" PRId32 " of %s does not reach offset %" PRId64 ", so this "
                             "is not the topic that was read; check -b and -t",
                             s.partition, text_quote(slice_of(c->topic)).text, s.until);
        VEC_PUSH(o->goals, s);
    }
    return true;
}

bool lag_monitor_begin(struct lag_monitor *o, struct error *err)
{
    struct fetcher *in = o->fetcher;
    char *id = rd_kafka_clusterid(in->consumer.handle, ASK_MS);
    struct slice name = slice_of(id);
    if (text_is_storable(name))
        (void)snprintf(in->cluster_id, sizeof in->cluster_id, "%.*s", SLICE_ARG(name));
    rd_kafka_mem_free(in->consumer.handle, id);

    int32_t partitions;
    if (in->context->settings->exit_at_end || in->context->settings->ranges)
        return probe(o, &partitions, err) && set_goals(o, partitions, err);
    return true;
}

void lag_monitor_free(struct lag_monitor *o)
{
    free(o->goals.items);
}

static void measure_backlog(struct lag_monitor *o)
{
    struct fetcher *in = o->fetcher;
    o->backlog = 0;
    for (size_t i = 0; i < in->partitions.count; i++) {
        struct partition *l = &in->partitions.items[i];
        int64_t low, high;
        if (!l->fetching ||
            rd_kafka_get_watermark_offsets(in->consumer.handle, in->consumer.topic, l->partition, &low,
                                           &high) ||
            high < 0)
            continue;
        l->end = high;
        if (!l->at_end && high > l->next)
            o->backlog += high - l->next;
    }
    size_t queued = rd_kafka_queue_length(in->consumer.queue);
    uint64_t fetched = in->polled + queued;
    if (fetched == o->fetched && o->backlog > (int64_t)queued && o->woken_at != in->polled) {
        consumer_wake_fetchers(&in->consumer);
        o->woken_at = in->polled;
    }
    o->fetched = fetched;
}

/* A partition that is not fetched learns nothing of its end, just when its lag matters. */
static void ask_ends_of_stopped(struct fetcher *in)
{
    SCOPED_PARTITIONS(ends);
    for (size_t i = 0; i < in->partitions.count; i++)
        if (!in->partitions.items[i].fetching)
            consumer_list(&in->consumer, ends, in->partitions.items[i].partition, 0);
    struct error unknown;
    if (health_failing(in->context->health, PART_KAFKA) || !consumer_ends(&in->consumer, ends, 200, &unknown))
        return;
    for (size_t i = 0, at = 0; i < in->partitions.count; i++)
        if (!in->partitions.items[i].fetching)
            in->partitions.items[i].end = ends->elems[at++].offset;
}

static void report_lag(const struct fetcher *in)
{
    struct lag *lags = mem_new(in->partitions.count, sizeof *lags);
    for (size_t i = 0; i < in->partitions.count; i++) {
        const struct partition *l = &in->partitions.items[i];
        int64_t behind = (l->end < l->until ? l->end : l->until) - (l->committed > 0 ? l->committed : 0);
        lags[i] = (struct lag){l->partition, behind > 0 ? behind : 0};
    }
    metrics_lag(in->context->metrics, lags, in->partitions.count);
    free(lags);
}

void lag_monitor_commit_to_group(struct lag_monitor *o)
{
    struct fetcher *in = o->fetcher;
    SCOPED_PARTITIONS(offsets);
    for (size_t i = 0; i < in->partitions.count; i++)
        if (in->partitions.items[i].committed != OFFSET_NONE)
            consumer_list(&in->consumer, offsets, in->partitions.items[i].partition,
                          in->partitions.items[i].committed);
    if (offsets->cnt && !health_failing(in->context->health, PART_KAFKA))
        rd_kafka_commit(in->consumer.handle, offsets, 1);
}

/* The committer cannot report a server that neither answers nor hangs up. It does say when that is over. */
static void watch_committer(const struct fetcher *in, int64_t now_ms)
{
    const struct run_context *context = in->context;
    int64_t worked_ms =
        health_worked_ms(context->health, PART_DATABASE); /* A job can be many transactions. */
    int64_t waited = now_ms - (worked_ms > in->handed_ms ? worked_ms : in->handed_ms);
    if (!in->handed_ms || waited < 2 * context->settings->db.timeout_ms ||
        health_failing(context->health, PART_DATABASE))
        return;
    struct error failure;
    error_set(&failure, ERROR_RETRY,
              "PostgreSQL has not finished a batch in %" PRId64 " s; check its load, its disk and any "
              "synchronous standby",
              waited / 1000);
    health_report(context->health, PART_DATABASE, &failure);
}

/* librdkafka retries a join without a word. A rebalance waits one session for a dead member, and no longer.
 */
static void watch_group(struct lag_monitor *o, int64_t now_ms)
{
    const struct consumer *c = &o->fetcher->consumer;
    struct health *health = o->fetcher->context->health;
    if (c->settled || !c->subscribed || health_failing(health, PART_KAFKA) ||
        health_failing(health, PART_GROUP)) {
        o->unsettled_ms = now_ms;
        return;
    }
    char session_ms[16] = "";
    rd_kafka_conf_get(rd_kafka_conf(c->handle), "session.timeout.ms", session_ms,
                      &(size_t){sizeof session_ms});
    o->unsettled_ms = o->unsettled_ms ? o->unsettled_ms : now_ms;
    if (now_ms - o->unsettled_ms < 3 * strtoll(session_ms, NULL, 10))
        return;
    struct error failure;
    error_set(
        &failure, ERROR_RETRY,
        "the consumer group is not finishing its rebalance; look for a member that hangs, and at the log "
        "of the broker that coordinates the group");
    health_report(health, PART_GROUP, &failure);
}

void lag_monitor_tick(struct lag_monitor *o, int64_t now_ms)
{
    struct fetcher *in = o->fetcher;
    struct health *health = in->context->health;
    fetcher_update_fetching(in, now_ms);
    measure_backlog(o);
    if (now_ms >= o->report_ms) {
        o->report_ms = now_ms + REPORT_MS;
        report_lag(in);
        watch_committer(in, now_ms);
        watch_group(o, now_ms);
    }
    if (now_ms >= o->group_commit_ms) {
        o->group_commit_ms = now_ms + GROUP_COMMIT_MS;
        lag_monitor_commit_to_group(o);
        ask_ends_of_stopped(in);
    }
    if (now_ms >= o->probe_ms && (now_ms - in->heard_ms > QUIET_MS || health_failing(health, PART_KAFKA))) {
        struct error failure;
        int32_t partitions;
        health_report(health, PART_KAFKA, probe(o, &partitions, &failure) ? NULL : &failure);
    }
}

bool lag_monitor_all_done(const struct lag_monitor *o, const struct partition_offsets *stored)
{
    for (size_t i = 0; i < o->goals.count; i++)
        if (offsets_find(stored, o->goals.items[i].partition).next < o->goals.items[i].until)
            return false;
    return true;
}

bool lag_monitor_own_part_done(const struct lag_monitor *o)
{
    const struct fetcher *in = o->fetcher;
    if (!(in->context->settings->exit_at_end || in->context->settings->ranges) || !in->placed ||
        !in->consumer.settled)
        return false;
    for (size_t i = 0; i < in->partitions.count; i++) {
        const struct partition *l = &in->partitions.items[i];
        if (!l->confirmed)
            return false;
        for (size_t g = 0; g < o->goals.count; g++)
            if (o->goals.items[g].partition == l->partition && l->committed < o->goals.items[g].until)
                return false;
    }
    return true;
}
