/* worker/pipeline/monitor.h: serves /healthz, /readyz and /metrics from a thread of its own. */
#ifndef WORKER_PIPELINE_MONITOR_H
#define WORKER_PIPELINE_MONITOR_H

#include "worker/pipeline/metrics.h"

struct monitor;

/* `address` is the value of --listen. NULL on failure. */
struct monitor *monitor_start(const char *address, struct health *health, struct metrics *metrics,
                              struct error *err);
void monitor_stop(struct monitor *m); /* Accepts NULL. */

#endif
