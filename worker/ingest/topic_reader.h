/* worker/ingest/topic_reader.h: relays the export requests that the Collector's Kafka exporter writes. */
#ifndef WORKER_INGEST_TOPIC_READER_H
#define WORKER_INGEST_TOPIC_READER_H

#include "core/base/arena.h"
#include "core/base/mem.h"
#include "worker/ingest/relay.h"
#include "worker/kafka/group_consumer.h"

/* The caller sets the first three, and zeroes the rest. */
struct topic_reader {
    struct relay *relay;
    struct group_consumer *consumer;
    const char *topic;

    VEC(struct delivery) batch; /* Polled, and not yet delivered. */
    struct arena bodies;
    unsigned failures; /* In a row. */
    int64_t quiet_until_ms;
};

/* Polls a batch unless one is left from before, relays it, and commits once all of it is delivered. Returns
 * within seconds. False only if going on could lose spans. */
MUST_CHECK bool topic_reader_step(struct topic_reader *t, struct error *err);
/* True if every partition that this member has is delivered and committed to its end. */
bool topic_reader_is_done(const struct topic_reader *t);
/* Closes the consumer too. */
void topic_reader_close(struct topic_reader *t);

#endif
