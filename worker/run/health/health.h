/* worker/run/health/health.h: what is wrong with a worker just now. Thread-safe.
 *
 * Outages are retried many times, so this is also where they are logged: when they begin, change or end,
 * and once a minute in between. */
#ifndef WORKER_RUN_HEALTH_HEALTH_H
#define WORKER_RUN_HEALTH_HEALTH_H

#include "core/base/buf.h"
#include "core/base/error.h"

enum part {
    PART_KAFKA, /* The brokers, and that the input topic is there. */
    PART_GROUP,
    PART_FETCH,
    PART_REGISTRY,
    PART_DATABASE,
    PART_ADVISORIES, /* These three are in the order of enum output_kind. */
    PART_SEALS,
    PART_REJECTIONS,
    PART_LEDGER,
    PART_COUNT,
};

struct health;

struct health *health_new(void);
void health_free(struct health *h);
const char *health_part_name(enum part part);

/* A NULL `failure` says that the part works. */
void health_report(struct health *h, enum part part, const struct error *failure);
/* The same for a part that writes its own log lines. */
void health_note(struct health *h, enum part part, const struct error *failure);
bool health_failing(struct health *h, enum part part);
/* The poll loop has turned, and the worker has or has not joined its group since it started. */
void health_heartbeat(struct health *h, bool joined);

/* False if the poll loop has not turned for minutes. */
bool health_alive(struct health *h);
/* True if the worker has joined and no part is failing. Otherwise appends a line for each reason. */
bool health_ready(struct health *h, struct buf *reasons);

#endif
