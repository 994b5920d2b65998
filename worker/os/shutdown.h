/* worker/os/shutdown.h: a worker's signals, the deadline on its exit, and its word to systemd. */
#ifndef WORKER_OS_SHUTDOWN_H
#define WORKER_OS_SHUTDOWN_H

#include "core/base/error.h"
#include "worker/os/status.h"

struct shutdown;

/* Takes over SIGTERM and SIGINT. Call it before any other thread starts. After a signal the process has a
 * few seconds to reach shutdown_end, and is then ended with `status`: Kafka and PostgreSQL clients can block
 * on a frozen server, and leaving at any moment loses nothing. */
struct shutdown *shutdown_begin(enum status status);
bool shutdown_stopping(const struct shutdown *l);
/* Starts the same deadline without a signal. `why` (may be NULL) is logged if it passes. */
void shutdown_leave(struct shutdown *l, enum status status, const struct error *why);
void shutdown_end(struct shutdown *l);

/* Sends a state such as "READY=1" to the service manager, if there is one (sd_notify(3)). */
void shutdown_notify(const char *state);

#endif
