/* worker/os/shutdown.h: a worker's signals, the deadline on its exit, and its word to systemd. */
#ifndef WORKER_OS_SHUTDOWN_H
#define WORKER_OS_SHUTDOWN_H

#include "worker/cli/args.h"

struct lifecycle;

/* Takes over SIGTERM and SIGINT. Call it before any other thread starts. After a signal the process has a
 * few seconds to reach lifecycle_end, and is then ended with `status`: Kafka and PostgreSQL clients can block
 * on a frozen server, and leaving at any moment loses nothing. */
struct lifecycle *lifecycle_begin(enum status status);
bool lifecycle_stopping(const struct lifecycle *l);
/* Starts the same deadline without a signal. `why` (may be NULL) is logged if it passes. */
void lifecycle_leave(struct lifecycle *l, enum status status, const struct error *why);
void lifecycle_end(struct lifecycle *l);

/* Sends a state such as "READY=1" to the service manager, if there is one (sd_notify(3)). */
void lifecycle_notify(const char *state);

#endif
