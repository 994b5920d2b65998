/* worker/run/health/health_server.h: serves /healthz, /readyz and /metrics from a thread of its own. */
#ifndef WORKER_RUN_HEALTH_HEALTH_SERVER_H
#define WORKER_RUN_HEALTH_HEALTH_SERVER_H

#include "worker/run/health/metrics.h"

struct monitor;

/* `address` is the value of --listen. NULL on failure. */
struct monitor *monitor_start(const char *address, struct health *health, struct metrics *metrics,
                              struct error *err);
void monitor_stop(struct monitor *m); /* Accepts NULL. */

#endif
