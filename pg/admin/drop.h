/* pg/admin/drop.h: dropping an audit's schema. All within the caller's DB_WRITE transaction, on an audit that
 * audit_presence has found. */
#ifndef PG_ADMIN_DROP_H
#define PG_ADMIN_DROP_H

#include "pg/client/db.h"

/* Keeps workers out until the transaction ends. *in_use if one holds the workers' lock or waits for it.
 * Repeat the call to see an idle worker, which takes the lock once a second. */
MUST_CHECK bool drop_lock_out_workers(struct db *db, bool *in_use, struct error *err);

/* Fails, rather than cascade, if anything outside the schema depends on it. */
MUST_CHECK bool drop_check_dependents(struct db *db, struct error *err);

/* ERROR_RETRY if a reader holds on to a table for some seconds. */
MUST_CHECK bool drop_schema(struct db *db, struct error *err);

#endif
