/* worker/http/deadlines.h: deadlines for sockets. Thread-safe.
 *
 * libmicrohttpd's own time-out is for silence, so a client that trickles bytes could keep its place for good.
 */
#ifndef WORKER_HTTP_DEADLINES_H
#define WORKER_HTTP_DEADLINES_H

#include <sys/queue.h>

#include "worker/os/thread.h"

struct deadline;

struct deadlines {
    struct guard guard;
    LIST_HEAD(, deadline) all;
};

void deadlines_init(struct deadlines *l);
/* Requires that every lease has ended. */
void deadlines_destroy(struct deadlines *l);

/* The socket must stay open until deadline_end. */
struct deadline *deadline_begin(struct deadlines *l, int socket, int64_t for_ms);
/* Counts from now. */
void deadline_renew(struct deadlines *l, struct deadline *deadline, int64_t for_ms);
void deadline_end(struct deadlines *l, struct deadline *deadline);

/* Shuts down each socket whose lease has run out, which its owner sees as a hang-up. */
void deadlines_enforce(struct deadlines *l);

#endif
