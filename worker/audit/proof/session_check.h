/* worker/audit/proof/session_check.h: checks the proof of a session, one object at a time, by running the
 * engine on its entries. */
#ifndef WORKER_AUDIT_PROOF_SESSION_CHECK_H
#define WORKER_AUDIT_PROOF_SESSION_CHECK_H

#include "worker/audit/proof/proof_check.h"

struct session_check;

/* Checks the first object, and fills out->seal from it. Differences go to the plan's callback. */
struct session_check *session_check_start(const struct proof_object *first, const struct verify_plan *plan,
                                          struct arena *arena, struct proven *out);
/* Takes each later object. False once a difference has made the rest meaningless. */
bool session_check_add(struct session_check *c, struct slice json);
/* Reports what is missing, fills out->totals, and frees the check. */
void session_check_finish(struct session_check *c);

#endif
