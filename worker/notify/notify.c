#include "worker/notify/notify.h"

#include <inttypes.h>

#include "schema/avro/encode.h"
#include "worker/http/probes.h"
#include "worker/kafka/group_consumer.h"
#include "worker/notify/post.h"
#include "worker/os/log.h"
#include "worker/os/shutdown.h"
#include "worker/os/system.h"

enum {
    POLL_MS = 100,
    KAFKA_TIMEOUT_MS = 5000,
    COMMIT_MS = 1000,      /* How often messages that needed no post are committed. */
    UNASSIGNED_MS = 15000, /* How long it waits for the group before it asks why. */
    FIRST_BACKOFF_MS = 1000,
    MAX_BACKOFF_MS = 60000,
    MAX_RETRY_AFTER_MS = 3600000,
    SLACK_BURST = 5,
};

enum outcome {
    OUTCOME_DELIVERED,
    OUTCOME_SUMMARIZED,
    OUTCOME_FILTERED,
    OUTCOME_REFUSED,
    OUTCOME_UNREADABLE,
    OUTCOME_COUNT,
};

struct notifier {
    const struct notify_settings *settings;
    struct shutdown *shutdown;
    struct group_consumer *consumer;
    struct http_client *client;
    const struct plan *plan;
    struct post post;     /* Polled and not yet delivered. Nothing is committed unless it is empty. */
    int64_t burst_end_ms; /* When the whole of Slack's burst is free again. */
    int64_t committed_ms, assigned_ms;

    /* Read by the probes. */
    _Atomic uint64_t outcomes[OUTCOME_COUNT], retries;
    atomic_bool assigned, failing;
};

static bool is_ready(void *context, struct buf *why)
{
    const struct notifier *n = context;
    bool assigned = n->assigned, failing = n->failing;
    buf_text(why, assigned ? "" : "group: waiting for Kafka, the topic or the consumer group\n");
    buf_text(why, failing ? "webhook: a post failed and is being retried\n" : "");
    return assigned && !failing;
}

static void add_metrics(void *context, struct buf *out)
{
    static const char *const names[OUTCOME_COUNT] = {"delivered", "summarized", "filtered", "refused",
                                                     "unreadable"};
    const struct notifier *n = context;
    buf_text(out, "# HELP loopseal_notify_advisories_total Messages of the advisories topic, by outcome.\n"
                  "# TYPE loopseal_notify_advisories_total counter\n");
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        buf_printf(out, "loopseal_notify_advisories_total{outcome=\"%s\"} %" PRIu64 "\n", names[i],
                   (uint64_t)n->outcomes[i]);
    buf_printf(out,
               "# HELP loopseal_notify_retries_total Posts that failed and were tried again.\n"
               "# TYPE loopseal_notify_retries_total counter\n"
               "loopseal_notify_retries_total %" PRIu64 "\n"
               "# HELP loopseal_notify_ready 1 if /readyz answers 200.\n"
               "# TYPE loopseal_notify_ready gauge\n"
               "loopseal_notify_ready %d\n",
               (uint64_t)n->retries, n->assigned && !n->failing);
}

static bool passes(struct slices filter, struct slice value)
{
    for (size_t i = 0; i < filter.count; i++)
        if (slice_equal(filter.items[i], value))
            return true;
    return filter.count == 0;
}

static void take_message(struct notifier *n, const rd_kafka_message_t *m)
{
    const struct notify_settings *s = n->settings;
    struct slice audit = kafka_header(m, "audit");
    struct published_advisory a;
    struct error why;
    if (!published_advisory_read((struct slice){m->payload, m->len}, n->plan, &a, &why)) {
        log_error("skipping partition %" PRId32 ", offset %" PRId64 ": %s", m->partition, m->offset,
                  why.message);
        n->outcomes[OUTCOME_UNREADABLE]++;
    } else if ((!s->audit || !audit.ptr || slice_equal(audit, slice_of(s->audit))) &&
               passes(s->checks, published_advisory_text(&a, "check")) &&
               passes(s->severities, published_advisory_text(&a, "severity"))) {
        json_object_set_new(a.object, "audit", audit.ptr ? json_stringn(audit.ptr, audit.len) : json_null());
        post_add(&n->post, &a);
    } else {
        json_decref(a.object);
        n->outcomes[OUTCOME_FILTERED]++;
    }
}

static int64_t backoff_ms(unsigned failures, int64_t retry_after_ms)
{
    int64_t longest = failures < 6 ? (int64_t)FIRST_BACKOFF_MS << failures : MAX_BACKOFF_MS;
    int64_t backoff = longest - (int64_t)(system_seed() % (uint64_t)(longest / 4));
    int64_t asked = retry_after_ms < MAX_RETRY_AFTER_MS ? retry_after_ms : MAX_RETRY_AFTER_MS;
    return asked > backoff ? asked : backoff;
}

/* Tries until the post is delivered or refused for good, and then empties it. A signal leaves it as it is. */
static bool deliver(struct notifier *n, struct error *err)
{
    const struct notify_settings *s = n->settings;
    SCOPED_BUF(body);
    if (s->slack)
        post_slack(&body, &n->post, s->page_url);
    else
        post_json(&body, &n->post, s->page_url);

    struct error why;
    int64_t retry_after_ms;
    bool posted;
    for (unsigned failures = 0; !(posted = webhook_post(n->client, &s->webhook, &n->post.id, buf_slice(&body),
                                                        &retry_after_ms, &why)) &&
                                why.code == ERROR_RETRY;
         failures++) {
        int64_t wait_ms = backoff_ms(failures, retry_after_ms);
        log_warning("webhook: %s; trying again in %.1f s", why.message, (double)wait_ms / 1000);
        n->failing = true;
        n->retries++;
        for (int64_t end = system_ms() + wait_ms; system_ms() < end; system_sleep_ms(POLL_MS))
            if (shutdown_stopping(n->shutdown))
                return true;
    }
    if (!posted && why.code == ERROR_FATAL) {
        *err = why;
        return false;
    }
    if (atomic_exchange(&n->failing, false))
        log_info("webhook: it answers again");
    if (!posted)
        log_error("webhook: %s %s was refused, and is dropped: %s",
                  n->post.count > 1 ? "the summary that starts with the advisory" : "the advisory",
                  hash_hex(&n->post.first[0].decision_hash).text, why.message);
    n->outcomes[!posted             ? OUTCOME_REFUSED
                : n->post.count > 1 ? OUTCOME_SUMMARIZED
                                    : OUTCOME_DELIVERED] += n->post.count;
    post_clear(&n->post);
    n->committed_ms = 0;
    return true;
}

/* A token bucket, kept as the time at which it is full. */
static bool take_turn(struct notifier *n, int64_t now)
{
    int64_t interval = n->settings->slack ? n->settings->slack_interval_ms : 0;
    if (n->burst_end_ms - now > (SLACK_BURST - 1) * interval)
        return false;
    n->burst_end_ms = (n->burst_end_ms > now ? n->burst_end_ms : now) + interval;
    return true;
}

static void commit_delivered(struct notifier *n)
{
    struct error why;
    if (n->post.count == 0 && !group_consumer_commit(n->consumer, &why))
        log_warning("%s; some advisories may be posted again", why.message);
    n->committed_ms = system_ms();
}

static bool check_topic(struct notifier *n, const char *topic, struct error *err)
{
    int32_t partitions;
    return kafka_partitions(group_consumer_client(n->consumer), topic, KAFKA_TIMEOUT_MS, &partitions, err);
}

/* A consumer is silent while no broker answers. */
static void watch_group(struct notifier *n, int64_t now)
{
    struct error why;
    bool assigned = group_consumer_is_assigned(n->consumer);
    if (!atomic_exchange(&n->assigned, assigned) && assigned)
        log_info("reading %s in the group %s", n->settings->topic, n->settings->group);
    bool overdue = now - n->assigned_ms > UNASSIGNED_MS;
    if (!assigned && overdue && !check_topic(n, n->settings->topic, &why))
        log_warning("%s", why.message);
    if (assigned || overdue)
        n->assigned_ms = now;
}

static bool poll_and_post(struct notifier *n, struct error *err)
{
    bool finished = false;
    n->assigned_ms = system_ms();
    while (!finished && !shutdown_stopping(n->shutdown)) {
        const rd_kafka_message_t *m;
        struct error why;
        if (!group_consumer_poll(n->consumer, POLL_MS, &m, &why)) {
            if (why.code == ERROR_FATAL || n->settings->exit_at_end) {
                *err = why;
                return false;
            }
            log_warning("%s", why.message);
        }
        int64_t now = system_ms();
        watch_group(n, now);
        if (m)
            take_message(n, m);
        if (n->post.count && take_turn(n, now) && !deliver(n, err))
            return false;
        if (now - n->committed_ms >= COMMIT_MS)
            commit_delivered(n);
        finished = n->settings->exit_at_end && n->post.count == 0 && group_consumer_is_at_end(n->consumer);
    }
    commit_delivered(n);
    return finished || !n->settings->exit_at_end ||
           error_set(err, ERROR_RETRY, "stopped before the end; the same command resumes it");
}

bool notify_run(const struct notify_settings *s, struct error *err)
{
    SCOPED_ARENA(arena);
    struct slice schema = builtin_schema(BUILTIN_ADVISORY);
    struct notifier n = {.settings = s,
                         .shutdown = shutdown_begin(s->exit_at_end ? STATUS_FAILED : STATUS_CLEAN),
                         .client = webhook_client_new(&s->webhook)};
    const struct probes probes = {.ready = is_ready, .metrics = add_metrics, .context = &n};
    struct http_server *server = NULL;
    bool ok = (n.plan = plan_compile((struct slices){&schema, 1}, &arena, err)) &&
              (!s->listen || (server = probes_start(s->listen, &probes, err))) &&
              (n.consumer = group_consumer_open(&s->kafka, s->group, s->topic, err)) &&
              check_topic(&n, s->exit_at_end ? s->topic : NULL, err) && poll_and_post(&n, err);

    shutdown_leave(n.shutdown, ok ? STATUS_CLEAN : STATUS_FAILED, ok ? NULL : err);
    http_server_stop(server);
    group_consumer_close(n.consumer);
    http_client_free(n.client);
    post_clear(&n.post);
    shutdown_end(n.shutdown);
    return ok;
}
