/* worker/run/shared/audit_setup.h: brings an audit into being, or up to date, for the commands that write to
 * it. */
#ifndef WORKER_RUN_SHARED_AUDIT_SETUP_H
#define WORKER_RUN_SHARED_AUDIT_SETUP_H

#include "pg/admin/audit.h"

/* Creates the audit with `policy` or migrates it, and counts the migrations applied. */
MUST_CHECK bool audit_setup(struct db *db, const struct policy *policy, int *applied, struct error *err);
/* The same, with that origin unless it is NULL. Fails with ERROR_FATAL if the audit exists and has another.
 */
MUST_CHECK bool audit_setup_named(struct db *db, const struct policy *policy, const char *origin,
                                  int *applied, struct error *err);

/* Opens the audit, and fails with ERROR_FATAL unless it has that policy. */
MUST_CHECK bool audit_check_policy(struct db *db, const struct policy *policy, struct error *err);

/* Appends a random origin for the audit. */
void audit_new_origin(struct buf *out, const struct db *db);

#endif
