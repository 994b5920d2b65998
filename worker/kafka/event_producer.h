/* worker/kafka/event_producer.h: sends the events that `start` and `finalize` make, and learns where they went.
 */
#ifndef WORKER_KAFKA_EVENT_PRODUCER_H
#define WORKER_KAFKA_EVENT_PRODUCER_H

#include "core/session/event.h"
#include "worker/cli/args.h"

struct courier;

/* Contacts no broker yet. NULL on a bad setting. */
struct courier *courier_open(const struct args *args, struct error *err);
void courier_close(struct courier *c); /* Accepts NULL. */

/* Fails as a worker would reject the event, so that a bad flag never reaches the topic. */
MUST_CHECK bool courier_check(struct courier *c, const struct event *e, struct error *err);

/* Checks the event and queues it as JSON, for the partition in *place if the topic has it and else by key.
 * courier_flush sets *place to where it went. */
MUST_CHECK bool courier_send(struct courier *c, const struct event *e, struct origin *place,
                             struct error *err);
/* Waits until the brokers have acknowledged all that was queued. */
MUST_CHECK bool courier_flush(struct courier *c, struct error *err);

MUST_CHECK bool courier_partitions(struct courier *c, int32_t *count, struct error *err);
/* The offsets of a partition's first message, and of the one after its last. */
MUST_CHECK bool courier_extent(struct courier *c, int32_t partition, int64_t *start, int64_t *end,
                               struct error *err);

#endif
