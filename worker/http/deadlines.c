#include "worker/http/deadlines.h"

#include <sys/socket.h>

#include "core/base/mem.h"
#include "worker/os/system.h"

struct lease {
    int socket;
    int64_t until_ms;
    LIST_ENTRY(lease) link;
};

void leases_init(struct leases *l)
{
    guard_init(&l->guard);
    LIST_INIT(&l->all);
}

void leases_destroy(struct leases *l)
{
    guard_destroy(&l->guard);
}

struct lease *lease_begin(struct leases *l, int socket, int64_t for_ms)
{
    struct lease *lease = mem_new(1, sizeof *lease);
    *lease = (struct lease){.socket = socket, .until_ms = system_ms() + for_ms};
    guard_lock(&l->guard);
    LIST_INSERT_HEAD(&l->all, lease, link);
    guard_unlock(&l->guard);
    return lease;
}

void lease_renew(struct leases *l, struct lease *lease, int64_t for_ms)
{
    guard_lock(&l->guard);
    lease->until_ms = system_ms() + for_ms;
    guard_unlock(&l->guard);
}

void lease_end(struct leases *l, struct lease *lease)
{
    guard_lock(&l->guard);
    LIST_REMOVE(lease, link);
    guard_unlock(&l->guard);
    free(lease);
}

void leases_enforce(struct leases *l)
{
    int64_t now = system_ms();
    guard_lock(&l->guard);
    for (const struct lease *lease = LIST_FIRST(&l->all); lease; lease = LIST_NEXT(lease, link))
        if (lease->until_ms <= now)
            (void)shutdown(lease->socket, SHUT_RDWR);
    guard_unlock(&l->guard);
}
