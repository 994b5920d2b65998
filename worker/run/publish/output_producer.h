/* worker/run/publish/output_producer.h: turns stored outputs into Kafka messages and sees them acknowledged.
 */
#ifndef WORKER_RUN_PUBLISH_OUTPUT_PRODUCER_H
#define WORKER_RUN_PUBLISH_OUTPUT_PRODUCER_H

#include "worker/run/shared/context.h"

struct output_producer;

/* It keeps the transaction on `db` alive while it waits for Kafka. NULL on a bad setting. */
struct output_producer *output_producer_new(const struct run_context *context, struct db *db,
                                            struct error *err);
void output_producer_free(struct output_producer *c); /* Accepts NULL. */
/* From any thread: makes this and every later delivery fail at once. */
void output_producer_interrupt(struct output_producer *c);

/* Checks that the kind's topic is there. That costs nothing while deliveries to it succeed. */
MUST_CHECK bool output_producer_check(struct output_producer *c, enum output_kind kind, struct error *err);
/* After output_producer_check: sends the rows of outbox_take in order, and returns once all are acknowledged.
 * After a failure, nothing of them is still waiting to be sent. */
MUST_CHECK bool output_producer_deliver(struct output_producer *c, enum output_kind kind,
                                        const PGresult *outputs, struct error *err);

#endif
