/* core/session/session_set.h: all the sessions that some files name, held in memory. */
#ifndef CORE_SESSION_SESSION_SET_H
#define CORE_SESSION_SESSION_SET_H

#include "core/session/session.h"
#include "core/base/hash_table.h"

struct roster {
    struct engine *engine;
    uint64_t seed;
    VEC(struct session *) named;  /* Empty ones too. */
    VEC(struct session *) opened; /* In order of first entry. */
    struct table by_name;
    struct session *latest;
};

/* The policy's lists must outlive the roster. */
struct roster roster_new(const struct policy *policy);
void roster_free(struct roster *r);

/* The event's session. *fresh, if asked for, tells whether no event has named it before. */
struct session *roster_find(struct roster *r, const struct event *e, bool *fresh);
/* session_apply on the event's session. */
MUST_CHECK bool roster_apply(struct roster *r, const struct event *e, struct outcome *out, struct error *err);

#endif
