#include "pg/admin/drop.h"

#include "core/base/text.h"
#include "pg/client/row.h"

bool drop_lock_out_workers(struct db *db, bool *in_use, struct error *err)
{
    static const char sql[] =
        "SELECT NOT pg_try_advisory_xact_lock(" WORKER_MARK ", n.oid::integer) OR EXISTS ("
        "    SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database "
        "    WHERE l.locktype = 'advisory' AND l.classid = " WORKER_MARK " AND l.objid = n.oid "
        "      AND l.objsubid = 2 AND NOT l.granted AND d.datname = current_database()) "
        "FROM pg_namespace n WHERE n.nspname = current_schema()";
    SCOPED_RESULT *result = db_query(db, "look for workers", sql, NULL, err);
    *in_use = result && PQntuples(result) > 0 && row_bool(&(struct row){.result = result});
    return result != NULL;
}

bool drop_check_dependents(struct db *db, struct error *err)
{
    static const char sql[] =
        "SELECT pg_describe_object(d.classid, d.objid, 0) "
        "FROM pg_namespace n "
        "JOIN pg_class c ON c.relnamespace = n.oid "
        "JOIN pg_depend d ON d.deptype = 'n' AND ((d.refclassid = 'pg_class'::regclass AND d.refobjid = c.oid) "
        "                                      OR (d.refclassid = 'pg_type'::regclass AND d.refobjid = c.reltype)) "
        "WHERE n.nspname = current_schema() AND n.oid <> CASE d.classid "
        "    WHEN 'pg_rewrite'::regclass THEN (SELECT v.relnamespace FROM pg_rewrite r "
        "                                      JOIN pg_class v ON v.oid = r.ev_class WHERE r.oid = d.objid) "
        "    WHEN 'pg_constraint'::regclass THEN (SELECT connamespace FROM pg_constraint WHERE oid = d.objid) "
        "    WHEN 'pg_class'::regclass THEN (SELECT relnamespace FROM pg_class WHERE oid = d.objid) "
        "    WHEN 'pg_proc'::regclass THEN (SELECT pronamespace FROM pg_proc WHERE oid = d.objid) END "
        "LIMIT 1";
    SCOPED_RESULT *result = db_query(db, "look for what depends on the audit", sql, NULL, err);
    if (!result || PQntuples(result) == 0)
        return result != NULL;
    return error_set(err, ERROR_FATAL, "%s depends on the audit %s and would go with it; drop that first",
                     text_quote(row_bytes(&(struct row){.result = result})).text, db_schema(db));
}

bool drop_schema(struct db *db, struct error *err)
{
    SCOPED_BUF(sql);
    buf_printf(&sql, "SET LOCAL lock_timeout = '5s'; DROP SCHEMA %s CASCADE", db_schema(db));
    return db_script(db, "drop the audit, which may be in use", buf_string(&sql), err);
}
