/* core/session/loops.h: finds an agent that repeats itself, from the fingerprints of a session's latest steps
 * (docs/advisories.md). */
#ifndef CORE_SESSION_LOOPS_H
#define CORE_SESSION_LOOPS_H

#include "core/session/state.h"

/* Adds the step of the newest entry, a record, and raises the loop that it establishes. O(1). */
void loops_add_step(struct session *s, const struct loop_step *step);
size_t loops_bytes(const struct loops *loops); /* Accepts NULL. */
void loops_free(struct loops *loops);          /* Accepts NULL. */

#endif
