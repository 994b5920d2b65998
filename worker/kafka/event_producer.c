#include "worker/kafka/event_producer.h"

#include "core/base/text.h"
#include "schema/message/decode.h"
#include "worker/kafka/client.h"

enum {
    ANSWER_MS = 5000,
    MAX_QUEUED = 10000,
};

struct event_producer {
    struct kafka *kafka;
    struct decoder *decoder;
    const char *topic;
    int32_t partitions; /* 0 until asked. */
    rd_kafka_resp_err_t failure;
    struct buf value; /* The event last checked. */
};

static void on_delivery(void *context, const rd_kafka_message_t *message)
{
    struct event_producer *c = context;
    struct origin *place = message->_private;
    place->partition = message->partition;
    place->offset = message->offset;
    if (message->err)
        c->failure = message->err;
}

struct event_producer *event_producer_open(const struct args *args, struct error *err)
{
    static const struct kafka_setting settings[] = {
        {"message.timeout.ms", "30000", false},
        {"delivery.report.only.error", "false", true},
        {0},
    };
    struct event_producer *c = mem_new(1, sizeof *c);
    struct kafka_plan plan = {
        .type = RD_KAFKA_PRODUCER, .settings = settings, .delivered = on_delivery, .context = c};
    c->topic = args_text(args, "topic");
    c->decoder = decoder_new(&(struct decoder_options){0}, err);
    c->kafka = c->decoder ? kafka_open(args, &plan, err) : NULL;
    if (c->kafka)
        return c;
    event_producer_close(c);
    return NULL;
}

void event_producer_close(struct event_producer *c)
{
    if (!c)
        return;
    kafka_close(c->kafka);
    decoder_free(c->decoder);
    buf_free(&c->value);
    free(c);
}

/* Writing JSON would replace broken bytes, and the decoder would never see them. */
static bool check_encoding(const struct event *e, struct error *err)
{
    const struct slice texts[] = {e->tenant, e->session_id, e->task_id, e->content};
    for (size_t i = 0; i < COUNT_OF(texts) + e->refs.count; i++) {
        struct slice text = i < COUNT_OF(texts) ? texts[i] : e->refs.items[i - COUNT_OF(texts)];
        if (!text_is_utf8(text))
            return error_set(err, ERROR_INPUT, "%s is not UTF-8", text_quote(text).text);
    }
    return true;
}

bool event_producer_check(struct event_producer *c, const struct event *e, struct error *err)
{
    if (!check_encoding(e, err))
        return false;
    SCOPED_ARENA(arena);
    struct event decoded;
    c->value.len = 0;
    event_json(&c->value, e);
    return decoder_read(c->decoder, &(struct message){.value = buf_slice(&c->value)}, &arena, &decoded,
                        err) ||
           error_prefix(err, "%s", reject_name(err->reject));
}

bool event_producer_partitions(struct event_producer *c, int32_t *count, struct error *err)
{
    if (!c->partitions && !kafka_partitions(c->kafka, c->topic, ANSWER_MS, &c->partitions, err))
        return false;
    *count = c->partitions;
    return true;
}

bool event_producer_send(struct event_producer *c, const struct event *e, struct origin *place, struct error *err)
{
    rd_kafka_t *handle = kafka_handle(c->kafka);
    int32_t count;
    if (!event_producer_check(c, e, err) || !event_producer_partitions(c, &count, err) ||
        (rd_kafka_outq_len(handle) >= MAX_QUEUED && !event_producer_flush(c, err)))
        return false;
    int32_t partition = place->partition < count ? place->partition : RD_KAFKA_PARTITION_UA;
    rd_kafka_resp_err_t code = rd_kafka_producev(
        handle, RD_KAFKA_V_TOPIC(c->topic), RD_KAFKA_V_PARTITION(partition),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(e->session_id.ptr, e->session_id.len),
        RD_KAFKA_V_VALUE(c->value.data, c->value.len), RD_KAFKA_V_OPAQUE(place), RD_KAFKA_V_END);
    return !code || kafka_explain(c->kafka, c->topic, code, err);
}

bool event_producer_flush(struct event_producer *c, struct error *err)
{
    /* message.timeout.ms bounds the wait. */
    rd_kafka_resp_err_t code = rd_kafka_flush(kafka_handle(c->kafka), -1);
    code = code ? code : c->failure;
    return !code || kafka_explain(c->kafka, c->topic, code, err);
}

bool event_producer_extent(struct event_producer *c, int32_t partition, int64_t *start, int64_t *end, struct error *err)
{
    rd_kafka_resp_err_t code =
        rd_kafka_query_watermark_offsets(kafka_handle(c->kafka), c->topic, partition, start, end, ANSWER_MS);
    return !code || kafka_explain(c->kafka, c->topic, code, err);
}
