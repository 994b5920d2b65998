/* pg/admin/redact.h: erasing a session's prose, and the record of it (docs/upkeep.md). No leaf holds
 * prose, so every hash stays checkable. */
#ifndef PG_ADMIN_REDACT_H
#define PG_ADMIN_REDACT_H

#include "core/base/arena.h"
#include "pg/client/db.h"

struct redaction {
    struct slice tenant, session_id;
    struct slice entry_id; /* Absent for the whole session. */
    struct slice reason, operator_name;

    /* Set by the store. */
    struct slice role;
    int64_t redacted_at;
    int64_t entries, rejections; /* How many lost something. */
};

/* Within the caller's transaction: erases, records that, and fills in the rest of *x from `arena`. Fails with
 * ERROR_INPUT if nothing stored has that name or id. */
MUST_CHECK bool redact(struct db *db, struct redaction *x, struct arena *arena, struct error *err);

/* Calls `each` with the redactions of a session, oldest first. */
MUST_CHECK bool redaction_each(struct db *db, int64_t session,
                               bool (*each)(void *context, const struct redaction *, struct error *),
                               void *context, struct error *err);

#endif
