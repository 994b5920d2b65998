#include "worker/ingest/relay.h"

#include <assert.h>
#include <inttypes.h>
#include <stdatomic.h>

#include "schema/otlp/mapping.h"
#include "worker/ingest/export.h"
#include "worker/kafka/admin.h"
#include "worker/kafka/codec.h"
#include "worker/kafka/producer.h"
#include "worker/os/log.h"
#include "worker/os/system.h"
#include "worker/os/thread.h"

#define LARGEST_MESSAGE "17825792" /* An event's limit, and room for its key. */

enum {
    POLL_MS = 100,
    CHECK_MS = 2000,      /* Between questions to Kafka, and for each answer. */
    RECHECK_MS = 200,     /* Between them while it is away. */
    LOG_QUIET_MS = 10000, /* Between warnings about single requests. */
};

/* What is sent for a span. Each is tried if the one before is too large for its topic. */
enum form {
    FORM_EVENT,
    FORM_REJECTION,
    FORM_REJECTION_WITHOUT_VALUE,
};

/* A span's message, or an unreadable request's. */
struct message_slot {
    struct delivery *delivery;
    enum form form;
    rd_kafka_resp_err_t code; /* Under the guard while it is pending. */
};

struct relay {
    const struct relay_settings *settings;
    struct producer *producer;
    struct codec *codec;
    pthread_t poller;
    atomic_bool closing;
    bool topics_made; /* These two are relay_check's own. */
    int64_t next_check_ms;

    pthread_mutex_t mapping; /* Held to read and queue a request. Taken before the guard. */
    struct raw_event raw;
    struct arena arena;
    struct buf value;

    struct guard guard; /* For what follows, and each delivery's `pending`. */
    size_t pending;
    struct error outage; /* Its code is 0 while Kafka answers. */
    uint64_t delivered, rejected;
    int64_t quiet_until_ms;
};

static bool is_too_large(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

static void settle(struct relay *r, struct message_slot *slot, rd_kafka_resp_err_t code)
{
    guard_lock(&r->guard);
    assert(slot->delivery->pending > 0 && r->pending > 0);
    slot->code = code;
    slot->delivery->failed = slot->delivery->failed || (code && !is_too_large(code));
    r->pending--;
    if (--slot->delivery->pending == 0)
        guard_announce(&r->guard);
    else
        guard_unlock(&r->guard);
}

static void on_delivery(void *context, const rd_kafka_message_t *message)
{
    settle(context, message->_private, message->err);
}

/* message.timeout.ms bounds the wait. */
static void await_zero(struct relay *r, const size_t *pending)
{
    guard_lock(&r->guard);
    while (*pending > 0)
        guard_wait(&r->guard, system_ms() + CHECK_MS);
    guard_unlock(&r->guard);
}

/* False if one of the request's messages has failed, so that the rest need not be sent. */
static bool send_message(struct relay *r, struct message_slot *slot, struct producer_record record)
{
    guard_lock(&r->guard);
    r->pending++;
    slot->delivery->pending++;
    bool failed = slot->delivery->failed;
    guard_unlock(&r->guard);
    record.tag = slot;
    rd_kafka_resp_err_t code = producer_send(r->producer, &record);
    if (code)
        settle(r, slot, code);
    return !failed;
}

static void add_header(rd_kafka_headers_t *headers, const char *name, struct slice value)
{
    if (value.ptr)
        rd_kafka_header_add(headers, name, -1, value.ptr, (ssize_t)value.len);
}

static void add_number_header(rd_kafka_headers_t *headers, const char *name, int64_t number)
{
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRId64, number);
    add_header(headers, name, slice_of(text));
}

static bool send_rejection(struct relay *r, struct message_slot *slot, struct slice key, struct slice value,
                           const struct error *why)
{
    struct delivery *d = slot->delivery;
    if (!d->first_rejection.code)
        d->first_rejection = *why;
    if (slot->form == FORM_EVENT)
        slot->form = FORM_REJECTION;
    rd_kafka_headers_t *headers = rd_kafka_headers_new(8);
    add_header(headers, "loopseal.code", slice_of(reject_name(why->reject)));
    add_header(headers, "loopseal.message", slice_of(why->message));
    add_header(headers, "loopseal.tenant", d->tenant);
    if (d->topic) {
        add_header(headers, "loopseal.topic", slice_of(d->topic));
        add_number_header(headers, "loopseal.partition", d->origin.partition);
        add_number_header(headers, "loopseal.offset", d->origin.offset);
    }
    if (slot->form == FORM_REJECTION_WITHOUT_VALUE) {
        add_header(headers, "loopseal.omitted", SLICE("value"));
        value = (struct slice){0};
    }
    return send_message(
        r, slot, (struct producer_record){r->settings->rejected_topic, NULL, key, value, headers, NULL});
}

static bool send_span(struct relay *r, struct message_slot *slot, struct spans *spans,
                      const struct span *span)
{
    const char *topic = r->settings->kafka.topic;
    const struct span_options options = {r->settings->by_conversation, {0}, slot->delivery->tenant};
    struct event e = {0};
    struct error why;
    arena_reset(&r->arena);
    raw_event_begin(&r->raw, &r->arena, false);
    bool valid = span_map_alone(spans, span, &options, &r->raw, &why) &&
                 raw_event_finish(&r->raw, (struct slice){0}, &e, &why) &&
                 codec_event(r->codec, topic, &e, false, &r->value, &why);
    if (valid && slot->form == FORM_EVENT)
        return send_message(
            r, slot, (struct producer_record){topic, NULL, e.session_id, buf_slice(&r->value), NULL, NULL});
    if (valid)
        error_reject(&why, REJECT_TOO_LARGE,
                     "the event has %zu bytes, more than the topic %s takes; raise its max.message.bytes",
                     r->value.len, topic);
    if (span->span_id.len)
        error_prefix(&why, "span %.*s", SLICE_ARG(span->span_id));
    return send_rejection(r, slot, e.session_id.ptr ? e.session_id : span->trace_id, span->source, &why);
}

/* `unreadable` is NULL unless the whole request is rejected. */
static bool send_slot(struct relay *r, struct delivery *d, size_t index, struct spans *spans,
                      const struct error *unreadable)
{
    return unreadable ? send_rejection(r, &d->slots[index], (struct slice){0}, d->body, unreadable)
                      : send_span(r, &d->slots[index], spans, &spans->all.items[index]);
}

/* Also frees what one large span may have grown. */
static void end_mapping(struct relay *r, struct export *export)
{
    export_free(export);
    arena_reset(&r->arena);
    buf_free(&r->raw.scratch);
    buf_free(&r->value);
    pthread_mutex_unlock(&r->mapping);
}

void relay_submit(struct relay *r, struct delivery *d)
{
    assert(!d->slots && d->pending == 0);
    d->failed = false;
    d->count = d->rejected = 0;
    d->first_rejection.code = 0;
    struct export export = {0};
    pthread_mutex_lock(&r->mapping);
    guard_lock(&r->guard);
    d->failure = r->outage;
    guard_unlock(&r->guard);

    struct error why;
    bool readable = d->failure.code || export_read(d, &export, &why);
    if (!readable && !d->topic)
        d->failure = why;
    else
        d->count = readable ? export.spans.all.count : 1;
    d->slots = mem_new(d->count, sizeof *d->slots);
    for (size_t i = 0; i < d->count; i++) {
        d->slots[i].delivery = d;
        if (!send_slot(r, d, i, &export.spans, readable ? NULL : &why))
            break;
    }
    end_mapping(r, &export);
}

/* A broker refuses a whole batch for its size, so only a message that went alone is known to be too large. */
static void resend_singly(struct relay *r, struct delivery *d)
{
    struct export export;
    struct error why;
    pthread_mutex_lock(&r->mapping);
    bool readable = export_read(d, &export, &why);
    await_zero(r, &r->pending);
    for (size_t i = 0; i < d->count && !d->failed; i++) {
        struct message_slot *slot = &d->slots[i];
        for (bool first = true; is_too_large(slot->code) && !d->failed; first = false) {
            d->failed = !first && slot->form == FORM_REJECTION_WITHOUT_VALUE;
            if (d->failed)
                break;
            slot->form += !first;
            send_slot(r, d, i, &export.spans, readable ? NULL : &why);
            await_zero(r, &r->pending);
        }
    }
    end_mapping(r, &export);
}

static const struct message_slot *first_failed(const struct delivery *d)
{
    for (size_t i = 0; i < d->count; i++)
        if (d->slots[i].code)
            return &d->slots[i];
    return NULL;
}

static void count_outcome(struct relay *r, struct delivery *d)
{
    for (size_t i = 0; i < d->count && !d->failure.code; i++)
        d->rejected += d->slots[i].form != FORM_EVENT;
    const struct error *trouble = d->failure.code ? &d->failure : d->rejected ? &d->first_rejection : NULL;
    guard_lock(&r->guard);
    r->delivered += d->failure.code ? 0 : d->count - d->rejected;
    r->rejected += d->rejected;
    bool loud = trouble && !r->outage.code && system_ms() >= r->quiet_until_ms;
    if (loud)
        r->quiet_until_ms = system_ms() + LOG_QUIET_MS;
    guard_unlock(&r->guard);
    if (trouble)
        log_at(loud ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG, "%s: %s",
               trouble->reject ? reject_name(trouble->reject) : "not delivered", trouble->message);
}

bool relay_wait(struct relay *r, struct delivery *d)
{
    await_zero(r, &d->pending);
    if (!d->failed && first_failed(d))
        resend_singly(r, d);
    const struct message_slot *failed = first_failed(d);
    if (failed)
        kafka_explain(producer_client(r->producer),
                      failed->form == FORM_EVENT ? r->settings->kafka.topic : r->settings->rejected_topic,
                      failed->code, &d->failure);
    count_outcome(r, d);
    free(d->slots);
    d->slots = NULL;
    return !d->failure.code;
}

static bool make_topics(struct relay *r, struct error *err)
{
    static const struct kafka_property roomy[] = {{"max.message.bytes", LARGEST_MESSAGE, false}, {0}};
    const struct relay_settings *s = r->settings;
    struct kafka *client = producer_client(r->producer);
    int32_t partitions;
    r->topics_made = r->topics_made || !s->create_partitions ||
                     (kafka_partitions(client, NULL, CHECK_MS, &partitions, err) &&
                      admin_create_topic(client, s->kafka.topic, s->create_partitions, roomy, err) &&
                      admin_create_topic(client, s->rejected_topic, s->create_partitions, roomy, err));
    return r->topics_made;
}

bool relay_check(struct relay *r, struct error *err)
{
    if (system_ms() < r->next_check_ms)
        return true;
    struct kafka *client = producer_client(r->producer);
    const char *topic = r->settings->kafka.topic;
    struct error outage = {0};
    int32_t partitions;
    if (make_topics(r, &outage) && kafka_partitions(client, topic, CHECK_MS, &partitions, &outage))
        outage.code = 0;
    if (rd_kafka_fatal_error(kafka_handle(client), NULL, 0))
        return kafka_explain(client, topic, RD_KAFKA_RESP_ERR__FATAL, err);
    if (outage.code == ERROR_FATAL)
        return error_set(err, ERROR_FATAL, "%s", outage.message);
    r->next_check_ms = system_ms() + (outage.code ? RECHECK_MS : CHECK_MS);

    guard_lock(&r->guard);
    bool was_away = r->outage.code;
    r->outage = outage;
    guard_unlock(&r->guard);
    if (outage.code && !was_away)
        log_warning("%s", outage.message);
    if (!outage.code && was_away)
        log_info("Kafka answers again");
    return true;
}

bool relay_ready(struct relay *r, struct buf *why)
{
    guard_lock(&r->guard);
    bool ready = !r->outage.code;
    if (!ready)
        buf_printf(why, "%s\n", r->outage.message);
    guard_unlock(&r->guard);
    return ready;
}

void relay_metrics(struct relay *r, struct buf *out)
{
    guard_lock(&r->guard);
    buf_printf(out,
               "# HELP loopseal_ingest_spans_total Spans that Kafka has acknowledged.\n"
               "# TYPE loopseal_ingest_spans_total counter\n"
               "loopseal_ingest_spans_total{outcome=\"delivered\"} %" PRIu64 "\n"
               "loopseal_ingest_spans_total{outcome=\"rejected\"} %" PRIu64 "\n"
               "# HELP loopseal_ingest_kafka_up 1 while Kafka answers for the topic of events.\n"
               "# TYPE loopseal_ingest_kafka_up gauge\n"
               "loopseal_ingest_kafka_up %d\n",
               r->delivered, r->rejected, !r->outage.code);
    guard_unlock(&r->guard);
}

static void *serve_reports(void *context)
{
    struct relay *r = context;
    while (!r->closing)
        producer_poll(r->producer, POLL_MS);
    return NULL;
}

struct relay *relay_open(const struct relay_settings *settings, struct error *err)
{
    static const struct kafka_property properties[] = {
        {"message.max.bytes", LARGEST_MESSAGE, false},
        {"queue.buffering.max.kbytes", "65536", false},
        /* An exporter waits ten seconds, and must hear of a failure in time to try again. */
        {"message.timeout.ms", "5000", false},
        {"delivery.report.only.error", "false", true},
        {0},
    };
    static const struct codec_settings plain_json;
    struct relay *r = mem_new(1, sizeof *r);
    r->settings = settings;
    r->raw.warn = codec_warn;
    r->codec = codec_open(&plain_json, err);
    r->producer = r->codec ? producer_open(&settings->kafka,
                                           &(struct producer_options){properties, on_delivery, r}, err)
                           : NULL;
    if (!r->producer) {
        codec_close(r->codec);
        free(r);
        return NULL;
    }
    pthread_mutex_init(&r->mapping, NULL);
    guard_init(&r->guard);
    r->poller = thread_start("reports", serve_reports, r);
    return r;
}

void relay_close(struct relay *r)
{
    if (!r)
        return;
    assert(r->pending == 0);
    r->closing = true;
    pthread_join(r->poller, NULL);
    producer_close(r->producer);
    codec_close(r->codec);
    raw_event_free(&r->raw);
    arena_free(&r->arena);
    guard_destroy(&r->guard);
    pthread_mutex_destroy(&r->mapping);
    free(r);
}
