/* core/session/edges.h: adds a record or rule to its session's graphs, one edge at a time. */
#ifndef CORE_SESSION_EDGES_H
#define CORE_SESSION_EDGES_H

#include "core/session/state.h"

/* Makes the newest entry the member that holds `id`, a name that nothing holds yet, and raises the cycles
 * that its edges close. */
void edges_add_member(struct session *s, const struct event *e, uint32_t id);

#endif
