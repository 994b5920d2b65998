/* worker/http/deadlines.h: deadlines for sockets. Thread-safe.
 *
 * libmicrohttpd's own time-out is for silence, so a client that trickles bytes could keep its place for good.
 */
#ifndef WORKER_HTTP_DEADLINES_H
#define WORKER_HTTP_DEADLINES_H

#include <sys/queue.h>

#include "worker/os/thread.h"

struct lease;

struct leases {
    struct guard guard;
    LIST_HEAD(, lease) all;
};

void leases_init(struct leases *l);
/* Requires that every lease has ended. */
void leases_destroy(struct leases *l);

/* The socket must stay open until lease_end. */
struct lease *lease_begin(struct leases *l, int socket, int64_t for_ms);
/* Counts from now. */
void lease_renew(struct leases *l, struct lease *lease, int64_t for_ms);
void lease_end(struct leases *l, struct lease *lease);

/* Shuts down each socket whose lease has run out, which its owner sees as a hang-up. */
void leases_enforce(struct leases *l);

#endif
