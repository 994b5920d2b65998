#include "worker/http/deadlines.h"

#include <sys/socket.h>

#include "core/base/mem.h"
#include "worker/os/system.h"

struct deadline {
    int socket;
    int64_t until_ms;
    LIST_ENTRY(deadline) link;
};

void deadlines_init(struct deadlines *l)
{
    guard_init(&l->guard);
    LIST_INIT(&l->all);
}

void deadlines_destroy(struct deadlines *l)
{
    guard_destroy(&l->guard);
}

struct deadline *deadline_begin(struct deadlines *l, int socket, int64_t for_ms)
{
    struct deadline *deadline = mem_new(1, sizeof *deadline);
    *deadline = (struct deadline){.socket = socket, .until_ms = system_ms() + for_ms};
    guard_lock(&l->guard);
    LIST_INSERT_HEAD(&l->all, deadline, link);
    guard_unlock(&l->guard);
    return deadline;
}

void deadline_renew(struct deadlines *l, struct deadline *deadline, int64_t for_ms)
{
    guard_lock(&l->guard);
    deadline->until_ms = system_ms() + for_ms;
    guard_unlock(&l->guard);
}

void deadline_end(struct deadlines *l, struct deadline *deadline)
{
    guard_lock(&l->guard);
    LIST_REMOVE(deadline, link);
    guard_unlock(&l->guard);
    free(deadline);
}

void deadlines_enforce(struct deadlines *l)
{
    int64_t now = system_ms();
    guard_lock(&l->guard);
    for (const struct deadline *deadline = LIST_FIRST(&l->all); deadline;
         deadline = LIST_NEXT(deadline, link))
        if (deadline->until_ms <= now)
            (void)shutdown(deadline->socket, SHUT_RDWR);
    guard_unlock(&l->guard);
}
