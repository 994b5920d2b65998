#include "worker/run/ledger/checkpoint_topic.h"

#include "worker/kafka/producer.h"

enum {
    PATIENCE_MS = 5000,
    FIRST_WINDOW = 256, /* Messages of each partition. Other audits may share the topic. */
    WINDOW_GROWTH = 32,
};

struct extent {
    int64_t low, high;
    bool started, behind;
};

struct checkpoint_topic {
    char *topic, *audit;
    struct buf origin;
    struct head largest;
    struct buf last;

    /* The simple consumer needs no group, so it needs no rights to one and has none to leave. */
    struct kafka *reader;
    rd_kafka_topic_t *handle;
    rd_kafka_queue_t *queue;
    VEC(struct extent) partitions; /* Empty unless the topic is being followed. */

    const struct kafka_settings *settings;
    struct producer *writer;
    struct buf sent; /* The message in flight, if any. There is never a second. */
    rd_kafka_resp_err_t delivery;
};

static void notice(struct checkpoint_topic *b, struct slice note)
{
    struct checkpoint c;
    struct error ignored;
    if (!checkpoint_parse(note, &c, &ignored) || !slice_equal(c.origin, buf_slice(&b->origin)))
        return;
    if (c.head.size >= b->largest.size)
        b->largest = c.head;
    b->last.len = 0;
    buf_add(&b->last, note);
}

static void delivered(void *context, const rd_kafka_message_t *message)
{
    struct checkpoint_topic *b = context;
    b->delivery = message->err;
    if (!message->err)
        notice(b, buf_slice(&b->sent));
    b->sent.len = 0;
}

/* Opens the writer, or replaces one that has failed for good, as it does when Kafka denies it an id. */
static bool renew_writer(struct checkpoint_topic *b, struct error *err)
{
    if (b->writer && !rd_kafka_fatal_error(kafka_handle(producer_client(b->writer)), NULL, 0))
        return true;
    struct producer *writer = producer_open(b->settings, &(struct producer_options){NULL, delivered, b}, err);
    if (!writer)
        return false;
    producer_close(b->writer);
    b->writer = writer;
    b->sent.len = 0;
    return true;
}

struct checkpoint_topic *checkpoint_topic_open(const struct kafka_settings *settings, const char *topic,
                                               const char *audit, struct error *err)
{
    static const struct kafka_property reading[] = {
        {"enable.partition.eof", "true", false},
        {"fetch.wait.max.ms", "100", false},
        {0},
    };
    struct checkpoint_topic *b = mem_new(1, sizeof *b);
    b->topic = mem_string(slice_of(topic));
    b->audit = mem_string(slice_of(audit));
    const struct kafka_plan reader = {.type = RD_KAFKA_CONSUMER, .settings = reading};
    b->settings = settings;
    b->reader = kafka_open(settings, &reader, err);
    if (b->reader && renew_writer(b, err)) {
        b->queue = rd_kafka_queue_new(kafka_handle(b->reader));
        b->handle = rd_kafka_topic_new(kafka_handle(b->reader), topic, NULL);
        if (b->handle)
            return b;
        error_set(err, ERROR_FATAL, "cannot use the topic of checkpoints: %s",
                  rd_kafka_err2str(rd_kafka_last_error()));
    }
    checkpoint_topic_close(b);
    return NULL;
}

static void unfollow(struct checkpoint_topic *b)
{
    for (size_t i = 0; i < b->partitions.count; i++)
        if (b->partitions.items[i].started)
            rd_kafka_consume_stop(b->handle, (int32_t)i);
    b->partitions.count = 0;
}

void checkpoint_topic_close(struct checkpoint_topic *b)
{
    if (!b)
        return;
    unfollow(b);
    if (b->queue)
        rd_kafka_queue_destroy(b->queue);
    if (b->handle)
        rd_kafka_topic_destroy(b->handle);
    kafka_close(b->reader);
    producer_close(b->writer);
    free(b->partitions.items);
    buf_free(&b->origin);
    buf_free(&b->last);
    buf_free(&b->sent);
    free(b->topic);
    free(b->audit);
    free(b);
}

/* Fills b->partitions, with none for a missing topic. */
static rd_kafka_resp_err_t measure(struct checkpoint_topic *b)
{
    rd_kafka_t *client = kafka_handle(b->reader);
    const struct rd_kafka_metadata *metadata;
    rd_kafka_resp_err_t code = rd_kafka_metadata(client, 0, b->handle, &metadata, PATIENCE_MS);
    if (code)
        return code;
    code = metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR__BAD_MSG;
    int count = code ? 0 : metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return RD_KAFKA_RESP_ERR_NO_ERROR;

    for (int32_t i = 0; i < count && !code; i++) {
        struct extent e = {0};
        code = rd_kafka_query_watermark_offsets(client, b->topic, i, &e.low, &e.high, PATIENCE_MS);
        VEC_PUSH(b->partitions, e);
    }
    return code;
}

static bool is_behind(const struct checkpoint_topic *b)
{
    for (size_t i = 0; i < b->partitions.count; i++)
        if (b->partitions.items[i].behind)
            return true;
    return false;
}

/* Reads until it has reached each measured end and nothing more is at hand. */
static rd_kafka_resp_err_t drain(struct checkpoint_topic *b)
{
    for (;;) {
        bool behind = is_behind(b);
        rd_kafka_message_t *m = rd_kafka_consume_queue(b->queue, behind ? PATIENCE_MS : 0);
        if (!m)
            return behind ? RD_KAFKA_RESP_ERR__TIMED_OUT : RD_KAFKA_RESP_ERR_NO_ERROR;
        rd_kafka_resp_err_t code = m->err;
        bool at_end = code == RD_KAFKA_RESP_ERR__PARTITION_EOF;
        if ((!code || at_end) && (size_t)m->partition < b->partitions.count) {
            struct extent *e = &b->partitions.items[m->partition];
            e->behind = e->behind && !at_end && m->offset + 1 < e->high;
        }
        if (!code && slice_equal((struct slice){m->key, m->key_len}, buf_slice(&b->origin)))
            notice(b, (struct slice){m->payload, m->len});
        rd_kafka_message_destroy(m);
        if (code && !at_end)
            return code;
    }
}

/* Reads the last `window` messages of each partition. *whole says whether that was all of them. */
static rd_kafka_resp_err_t follow(struct checkpoint_topic *b, int64_t window, bool *whole)
{
    unfollow(b);
    rd_kafka_resp_err_t code = measure(b);
    *whole = true;
    for (size_t i = 0; i < b->partitions.count && !code; i++) {
        struct extent *e = &b->partitions.items[i];
        int64_t from = e->high - e->low > window ? e->high - window : e->low;
        *whole = *whole && from == e->low;
        e->behind = from < e->high;
        e->started = rd_kafka_consume_start_queue(b->handle, (int32_t)i, from, b->queue) == 0;
        if (!e->started)
            code = rd_kafka_last_error();
    }
    return code ? code : drain(b);
}

bool checkpoint_topic_read(struct checkpoint_topic *b, struct slice origin, struct error *err)
{
    if (!slice_equal(origin, buf_slice(&b->origin))) {
        unfollow(b);
        b->origin.len = b->last.len = 0;
        buf_add(&b->origin, origin);
        b->largest = (struct head){0};
    }
    rd_kafka_poll(kafka_handle(b->reader), 0);
    producer_wait(b->writer, 0);

    if (b->partitions.count && drain(b) == RD_KAFKA_RESP_ERR_NO_ERROR)
        return true;
    bool whole = false;
    b->last.len = 0;
    for (int64_t window = FIRST_WINDOW; !whole && b->last.len == 0; window *= WINDOW_GROWTH) {
        rd_kafka_resp_err_t code = follow(b, window, &whole);
        if (code) {
            unfollow(b);
            return kafka_explain(b->reader, b->topic, code, err) ||
                   error_prefix(err, "cannot read the published checkpoints");
        }
    }
    return true;
}

bool checkpoint_topic_exists(struct checkpoint_topic *b, struct error *err)
{
    /* The writer asks, since a broker that creates topics on demand does so only for a producer. */
    int32_t count;
    return b->partitions.count > 0 ||
           kafka_partitions(producer_client(b->writer), b->topic, PATIENCE_MS, &count, err);
}

const struct head *checkpoint_topic_largest(const struct checkpoint_topic *b)
{
    return &b->largest;
}

bool checkpoint_topic_ends_with(const struct checkpoint_topic *b, struct slice note)
{
    return slice_equal(buf_slice(&b->last), note);
}

static rd_kafka_resp_err_t await_delivery(struct checkpoint_topic *b)
{
    producer_wait(b->writer, PATIENCE_MS);
    return b->sent.len ? RD_KAFKA_RESP_ERR__TIMED_OUT : b->delivery;
}

static rd_kafka_resp_err_t send_note(struct checkpoint_topic *b, struct slice note)
{
    rd_kafka_headers_t *headers = rd_kafka_headers_new(1);
    rd_kafka_header_add(headers, "audit", -1, b->audit, -1);
    buf_add(&b->sent, note);
    rd_kafka_resp_err_t code = producer_send(
        b->writer, &(struct producer_record){b->topic, NULL, buf_slice(&b->origin), note, headers, NULL});
    if (code)
        b->sent.len = 0;
    return code ? code : await_delivery(b);
}

bool checkpoint_topic_post(struct checkpoint_topic *b, struct slice note, struct error *err)
{
    if (!renew_writer(b, err))
        return false;
    rd_kafka_resp_err_t code = b->sent.len ? await_delivery(b) : RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!code && !checkpoint_topic_ends_with(b, note))
        code = send_note(b, note);
    return !code || kafka_explain(producer_client(b->writer), b->topic, code, err) ||
           error_prefix(err, "cannot publish a checkpoint");
}
