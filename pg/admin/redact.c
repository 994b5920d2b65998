#include "pg/admin/redact.h"

#include "core/base/text.h"
#include "pg/client/row.h"

/* With the tenant as $1 and the session's name as $2. A message too broken to name its tenant may still be
 * the session's, and its key is all that can tell. */
#define SESSION_REJECTIONS                                                                                   \
    "(r.tenant = $1 AND r.session_id = $2 OR r.tenant IS NULL AND r.key = convert_to($2, 'UTF8'))"
#define SESSION_KEY "(SELECT s.id FROM session s WHERE s.tenant = $1 AND s.session_id = $2)"
#define REDACTION_COLUMNS                                                                                    \
    "tenant, session_id, entry_id, reason, operator, role, redacted_at, cardinality(positions), rejections"

static void redaction_read(struct row *r, struct redaction *x)
{
    struct slice *texts[] = {&x->tenant, &x->session_id,    &x->entry_id,
                             &x->reason, &x->operator_name, &x->role};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = row_bytes(r);
    x->redacted_at = row_instant(r);
    x->entries = row_int(r);
    x->rejections = row_int(r);
}

static void target_params(struct params *p, const struct redaction *x)
{
    params_text(p, x->tenant);
    params_text(p, x->session_id);
    params_text(p, x->entry_id);
}

static bool find_target(struct db *db, const struct redaction *x, struct error *err)
{
    static const char sql[] =
        "SELECT " SESSION_KEY " IS NOT NULL OR EXISTS (SELECT FROM rejection r WHERE " SESSION_REJECTIONS
        "), "
        "$3 IS NULL OR EXISTS (SELECT FROM entry e WHERE e.session = " SESSION_KEY " AND e.id = $3)";
    struct params p = {0};
    target_params(&p, x);
    SCOPED_RESULT *result = db_query(db, "find the session", sql, &p, err);
    if (!result)
        return false;
    struct row r = {.result = result};
    if (!row_bool(&r))
        return error_set(err, ERROR_INPUT, "ERR_SESSION_NOT_FOUND: there is no session %s in tenant %s",
                         text_quote(x->session_id).text, text_quote(x->tenant).text);
    return row_bool(&r) ||
           error_set(err, ERROR_INPUT, "there is no record %s in session %s; nothing was erased",
                     text_quote(x->entry_id).text, text_quote(x->session_id).text);
}

bool redact(struct db *db, struct redaction *x, struct arena *arena, struct error *err)
{
    /* A conflict has the id of the record that it rewrites, and so goes with it. A rejected message cannot be
     * taken apart, so all of the session's go even for one record. */
    static const char sql[] =
        "WITH entries AS ("
        "    UPDATE entry e SET content = NULL, attributes = NULL, content_exact = NULL, attributes_exact = NULL"
        "    WHERE e.session = " SESSION_KEY " AND ($3 IS NULL OR e.id = $3)"
        "    AND num_nonnulls(e.content, e.attributes, e.content_exact, e.attributes_exact) > 0"
        "    RETURNING e.position), "
        "payloads AS ("
        "    UPDATE rejection r SET payload = NULL, headers = NULL"
        "    WHERE " SESSION_REJECTIONS
        " AND (r.payload IS NOT NULL OR length(r.headers) > 0) RETURNING r.id) "
        "INSERT INTO redaction (session, tenant, session_id, entry_id, reason, operator, positions, rejections) "
        "SELECT " SESSION_KEY ", $1, $2, $3, $4, $5, ARRAY(SELECT position FROM entries ORDER BY 1),"
        "    (SELECT count(*) FROM payloads) "
        "RETURNING " REDACTION_COLUMNS;
    if (!find_target(db, x, err))
        return false;
    struct params p = {0};
    target_params(&p, x);
    params_text(&p, x->reason);
    params_text(&p, x->operator_name);
    SCOPED_RESULT *result = db_query(db, "erase the prose", sql, &p, err);
    if (!result)
        return false;
    struct redaction stored;
    redaction_read(&(struct row){.result = result}, &stored);
    x->role = arena_copy(arena, stored.role);
    x->redacted_at = stored.redacted_at;
    x->entries = stored.entries;
    x->rejections = stored.rejections;
    return true;
}

bool redaction_each(struct db *db, int64_t session,
                    bool (*each)(void *context, const struct redaction *, struct error *), void *context,
                    struct error *err)
{
    static const char sql[] = "SELECT " REDACTION_COLUMNS " FROM redaction WHERE session = $1 ORDER BY id";
    struct params p = {0};
    params_int(&p, session);
    SCOPED_RESULT *result = db_query(db, "read the redactions", sql, &p, err);
    bool ok = result != NULL;
    for (int i = 0; ok && i < PQntuples(result); i++) {
        struct redaction x;
        redaction_read(&(struct row){.result = result, .index = i}, &x);
        ok = each(context, &x, err);
    }
    return ok;
}
