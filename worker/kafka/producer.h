/* worker/kafka/producer.h: the Kafka producer of every command and service. Threads may send while another
 * polls, if the `delivered` callback is thread-safe. */
#ifndef WORKER_KAFKA_PRODUCER_H
#define WORKER_KAFKA_PRODUCER_H

#include "worker/kafka/client.h"

struct producer_options {
    const struct kafka_property *properties; /* Beside those of every producer. May be NULL. */
    /* Gets each delivery report, from any call below or kafka_explain. May be NULL. */
    void (*delivered)(void *context, const rd_kafka_message_t *message);
    void *context;
};

struct producer_record {
    const char *topic;
    const int32_t *partition; /* NULL to choose it by the key. */
    struct slice key, value;
    rd_kafka_headers_t *headers; /* May be NULL. */
    void *tag;                   /* Comes back as the _private of the delivery report. */
};

struct producer;

/* Contacts no broker yet. NULL on a bad setting. */
struct producer *producer_open(const struct kafka_settings *settings, const struct producer_options *options,
                               struct error *err);
/* Drops what is undelivered, without reports. Accepts NULL. */
void producer_close(struct producer *p);
struct kafka *producer_client(const struct producer *p);

/* Queues a copy of the record, waiting while the queue is full, and takes its headers whatever happens. A
 * record that fails here gets no delivery report. */
rd_kafka_resp_err_t producer_send(struct producer *p, const struct producer_record *record);
/* Serves delivery reports, waiting so long for the first. */
void producer_poll(struct producer *p, int timeout_ms);
/* Serves delivery reports. True once nothing is undelivered; -1 waits for that. */
bool producer_wait(struct producer *p, int timeout_ms);
/* The first failure of a send or a delivery since producer_clear_failure, or 0. */
rd_kafka_resp_err_t producer_failure(const struct producer *p);
void producer_clear_failure(struct producer *p);
/* Waits for all reports, which message.timeout.ms bounds, then explains and clears any failure. */
MUST_CHECK bool producer_flush(struct producer *p, const char *topic, struct error *err);

#endif
