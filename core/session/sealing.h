/* core/session/sealing.h: the checks that wait for a session to be complete, and then its seal. */
#ifndef CORE_SESSION_SEALING_H
#define CORE_SESSION_SEALING_H

#include "core/session/state.h"

/* Raises those checks at the newest entry, and returns the seal over all entries. O(n log n) in the entries
 * and refs. */
struct seal seal_session(struct session *s, int64_t instant);

#endif
