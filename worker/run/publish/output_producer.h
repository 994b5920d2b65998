/* worker/run/publish/output_producer.h: turns stored outputs into Kafka messages and sees them acknowledged. */
#ifndef WORKER_RUN_PUBLISH_OUTPUT_PRODUCER_H
#define WORKER_RUN_PUBLISH_OUTPUT_PRODUCER_H

#include "worker/run/shared/context.h"

struct sender;

/* It keeps the transaction on `db` alive while it waits for Kafka. NULL on a bad setting. */
struct sender *sender_new(const struct shared *shared, struct db *db, struct error *err);
void sender_free(struct sender *c); /* Accepts NULL. */
/* From any thread: makes this and every later delivery fail at once. */
void sender_interrupt(struct sender *c);

/* Checks that the kind's topic is there. That costs nothing while deliveries to it succeed. */
MUST_CHECK bool sender_check(struct sender *c, enum output_kind kind, struct error *err);
/* After sender_check: sends the rows of outbox_take in order, and returns once all are acknowledged. After
 * a failure, nothing of them is still waiting to be sent. */
MUST_CHECK bool sender_deliver(struct sender *c, enum output_kind kind, const PGresult *outputs,
                               struct error *err);

#endif
