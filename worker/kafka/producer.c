#include "worker/kafka/producer.h"

#include <stdatomic.h>

#include "core/base/mem.h"

struct producer {
    struct kafka *client;
    struct producer_options options;
    _Atomic rd_kafka_resp_err_t failure;
};

static void note_failure(struct producer *p, rd_kafka_resp_err_t code)
{
    rd_kafka_resp_err_t none = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (code)
        atomic_compare_exchange_strong(&p->failure, &none, code);
}

static void on_delivery(void *context, const rd_kafka_message_t *message)
{
    struct producer *p = context;
    note_failure(p, message->err);
    if (p->options.delivered)
        p->options.delivered(p->options.context, message);
}

struct producer *producer_open(const struct kafka_settings *settings, const struct producer_options *options,
                               struct error *err)
{
    struct producer *p = mem_new(1, sizeof *p);
    p->options = *options;
    p->client = kafka_open(
        settings, &(struct kafka_plan){RD_KAFKA_PRODUCER, options->properties, on_delivery, NULL, p}, err);
    if (p->client)
        return p;
    free(p);
    return NULL;
}

void producer_close(struct producer *p)
{
    if (!p)
        return;
    p->options.delivered = NULL;
    rd_kafka_purge(kafka_handle(p->client),
                   RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
    rd_kafka_poll(kafka_handle(p->client), 0);
    kafka_close(p->client);
    free(p);
}

struct kafka *producer_client(const struct producer *p)
{
    return p->client;
}

/* Not rd_kafka_produceva, which can free the headers twice when it fails. */
rd_kafka_resp_err_t producer_send(struct producer *p, const struct producer_record *r)
{
    rd_kafka_t *handle = kafka_handle(p->client);
    int32_t partition = r->partition ? *r->partition : RD_KAFKA_PARTITION_UA;
    rd_kafka_resp_err_t code;
    for (;; rd_kafka_poll(handle, 100)) {
        code = rd_kafka_producev(handle, RD_KAFKA_V_TOPIC(r->topic), RD_KAFKA_V_PARTITION(partition),
                                 RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                                 RD_KAFKA_V_KEY(r->key.ptr, r->key.len),
                                 RD_KAFKA_V_VALUE((void *)r->value.ptr, r->value.len),
                                 RD_KAFKA_V_HEADERS(r->headers), RD_KAFKA_V_OPAQUE(r->tag), RD_KAFKA_V_END);
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || rd_kafka_outq_len(handle) == 0)
            break;
    }
    if (code && r->headers)
        rd_kafka_headers_destroy(r->headers);
    note_failure(p, code);
    return code;
}

void producer_poll(struct producer *p, int timeout_ms)
{
    rd_kafka_poll(kafka_handle(p->client), timeout_ms);
}

bool producer_wait(struct producer *p, int timeout_ms)
{
    rd_kafka_t *handle = kafka_handle(p->client);
    if (timeout_ms != 0)
        return rd_kafka_flush(handle, timeout_ms) == RD_KAFKA_RESP_ERR_NO_ERROR;
    /* A flush would cut linger.ms short. */
    rd_kafka_poll(handle, 0);
    return rd_kafka_outq_len(handle) == 0;
}

rd_kafka_resp_err_t producer_failure(const struct producer *p)
{
    return p->failure;
}

void producer_clear_failure(struct producer *p)
{
    p->failure = RD_KAFKA_RESP_ERR_NO_ERROR;
}

bool producer_flush(struct producer *p, const char *topic, struct error *err)
{
    producer_wait(p, -1);
    rd_kafka_resp_err_t code = p->failure;
    producer_clear_failure(p);
    return !code || kafka_explain(p->client, topic, code, err);
}
