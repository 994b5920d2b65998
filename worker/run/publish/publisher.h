/* worker/run/publish/publisher.h: the thread that moves the audit's outbox to Kafka, whoever filled it. */
#ifndef WORKER_RUN_PUBLISH_PUBLISHER_H
#define WORKER_RUN_PUBLISH_PUBLISHER_H

#include "worker/run/shared/context.h"

struct publisher;

/* NULL on a bad setting. */
struct publisher *publisher_start(const struct run_context *context, struct error *err);
void publisher_stop(struct publisher *p); /* Accepts NULL. */

/* Says which kinds a commit has just added, so that they do not wait for the next sweep. */
void publisher_wake(struct publisher *p, const bool kinds[static OUTPUT_KINDS]);
/* Waits until all that was committed before the call is acknowledged. ERROR_RETRY if the time runs out. */
MUST_CHECK bool publisher_flush(struct publisher *p, int timeout_ms, struct error *err);

#endif
