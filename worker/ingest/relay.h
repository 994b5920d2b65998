/* worker/ingest/relay.h: turns export requests into events on the topic, and learns when Kafka has them all.
 *
 * Thread-safe. One request is unpacked and mapped at a time, which bounds the memory; any number may wait for
 * their acknowledgements. */
#ifndef WORKER_INGEST_RELAY_H
#define WORKER_INGEST_RELAY_H

#include "core/base/buf.h"
#include "core/session/event.h"
#include "worker/kafka/client.h"

enum {
    RELAY_MAX_REQUEST_BYTES = 64 << 20, /* Unpacked. */
};

struct relay_settings {
    struct kafka_settings kafka;
    const char *rejected_topic;
    int32_t create_partitions; /* 0 to create no topic. */
    bool by_conversation;
};

/* One request on its way. It must not move between relay_submit and relay_wait. */
struct delivery {
    /* The caller sets these, and keeps what they point to. */
    struct slice body;
    bool json, compressed;
    struct slice tenant; /* Overrides the spans' own. May be absent. */
    const char *topic;   /* If it came from one. Then an unreadable request goes to the rejected topic. */
    struct origin origin;

    /* The outcome, after relay_wait. */
    size_t rejected;
    struct error first_rejection;
    struct error failure;

    /* The relay's own, and zero at first. */
    struct message_slot *slots;
    size_t count, pending;
    bool failed; /* A message has failed, and not for its size. */
};

struct relay;

/* Borrows the settings, and contacts no broker yet. NULL on a bad setting. */
struct relay *relay_open(const struct relay_settings *settings, struct error *err);
void relay_close(struct relay *r); /* Accepts NULL. Requires that nothing waits. */

/* Queues the request's spans in order of their ends. relay_wait must follow. */
void relay_submit(struct relay *r, struct delivery *d);
/* True once Kafka has every span, as an event or as a rejection. Otherwise d->failure is ERROR_INPUT for a
 * request that cannot be read, or ERROR_RETRY; then it may be submitted again, as repeats are dropped. */
MUST_CHECK bool relay_wait(struct relay *r, struct delivery *d);

/* Asks Kafka for the topic when that is due, for up to two seconds; until it has answered, requests fail at
 * once. Call it often, from one thread. False if the producer has failed for good. */
MUST_CHECK bool relay_check(struct relay *r, struct error *err);
/* Appends a line that says why, if requests would fail at once. */
bool relay_ready(struct relay *r, struct buf *why);
void relay_metrics(struct relay *r, struct buf *out);

#endif
