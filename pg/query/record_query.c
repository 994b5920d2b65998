#include "pg/query/record_query.h"

enum {
    PAGE_ROWS = 100,
};

bool record_query_each(struct db *db, struct slice tenant, struct slice session_id, struct slice task_id,
                       bool (*each)(void *context, const struct event *), void *context, struct error *err)
{
    static const char sql[] =
        "SELECT s.session_id, " ENTRY_COLUMNS " FROM session s JOIN entry e ON e.session = s.id "
        "WHERE s.tenant = $1 AND ($2 IS NULL OR s.session_id = $2) AND s.pruned_at IS NULL "
        "AND ($3 IS NULL OR e.task_id = $3) AND e.kind = 0 AND NOT e.conflict "
        "AND s.id >= $4 AND (e.session, e.position) > ($4, $5) ORDER BY e.session, e.position LIMIT $6";
    for (struct entry last = {0};;) {
        struct params p = {0};
        params_text(&p, tenant);
        params_text(&p, session_id);
        params_text(&p, task_id);
        params_int(&p, last.session);
        params_int(&p, last.position);
        params_int(&p, PAGE_ROWS);
        SCOPED_RESULT *page = db_query(db, "list the records", sql, &p, err);
        SCOPED_ARENA(arena);
        for (int i = 0; page && i < PQntuples(page); i++) {
            struct row r = {page, i, 0};
            struct slice name = row_bytes(&r);
            if (!entry_read(&r, &arena, &last))
                return error_set(err, ERROR_FATAL, "a stored record is damaged; run 'loopseal verify'");
            last.event.tenant = tenant;
            last.event.session_id = name;
            if (!each(context, &last.event))
                return true;
        }
        if (!page || PQntuples(page) < PAGE_ROWS)
            return page != NULL;
    }
}

bool record_query_try_lock(struct db *db, struct slice tenant, struct slice session_id, bool *locked,
                           struct error *err)
{
    static const char sql[] =
        "SELECT pg_try_advisory_xact_lock(hashtextextended(concat_ws(E'\\n', current_schema, $1, $2), 0))";
    struct params p = {0};
    params_text(&p, tenant);
    params_text(&p, session_id);
    SCOPED_RESULT *result = db_query(db, "take a turn at the session", sql, &p, err);
    *locked = result && row_bool(&(struct row){.result = result});
    return result != NULL;
}
