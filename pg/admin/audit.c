#include "pg/admin/audit.h"

#include <jansson.h>

#include "pg/client/row.h"

bool audit_presence(struct db *db, enum audit_presence *presence, struct error *err)
{
    static const char sql[] = "SELECT EXISTS (SELECT FROM pg_class c WHERE c.relnamespace = n.oid "
                              "AND c.relname = 'loopseal_migration'), has_schema_privilege(n.oid, 'USAGE') "
                              "FROM pg_namespace n WHERE n.nspname = $1";
    struct params p = {0};
    params_text(&p, slice_of(db_audit(db)));
    SCOPED_RESULT *result = db_query(db, "look for the audit", sql, &p, err);
    if (!result)
        return false;
    struct row r = {.result = result};
    *presence = PQntuples(result) == 0 ? AUDIT_ABSENT : row_bool(&r) ? AUDIT_PRESENT : AUDIT_FOREIGN;
    return *presence != AUDIT_PRESENT || row_bool(&r) ||
           error_set(err, ERROR_FATAL,
                     "permission denied for the audit %s; grant this role USAGE on its schema",
                     db_schema(db));
}

bool audit_stored_version(struct db *db, int *version, struct error *err)
{
    enum audit_presence presence;
    *version = 0;
    if (!audit_presence(db, &presence, err))
        return false;
    if (presence == AUDIT_FOREIGN)
        return error_set(err, ERROR_FATAL,
                         "the schema %s was not created by loopseal, which will not touch it; "
                         "name another audit with -G",
                         db_schema(db));
    if (presence == AUDIT_ABSENT)
        return true;
    SCOPED_RESULT *result =
        db_query(db, "read the audit's version", "SELECT max(version) FROM loopseal_migration", NULL, err);
    if (!result)
        return false;
    *version = (int)row_int(&(struct row){.result = result});
    return *version <= audit_version() ||
           error_set(err, ERROR_FATAL,
                     "the audit %s has schema version %d, which is newer than the %d that this "
                     "loopseal knows; upgrade loopseal",
                     db_schema(db), *version, audit_version());
}

static struct slices read_list(const json_t *array, struct arena *arena)
{
    size_t count = json_array_size(array);
    struct slice *items = arena_alloc(arena, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = arena_copy(arena, slice_of(json_string_value(json_array_get(array, i))));
    return (struct slices){items, count};
}

/* Whatever is not a policy's canonical JSON fails to come out the same when it is written again. */
bool audit_parse_policy(struct slice text, struct arena *arena, struct policy *policy)
{
    json_t *object = json_loadb(text.ptr, text.len, 0, NULL);
    const json_t *depth = json_object_get(object, "action_depth");
    *policy = (struct policy){
        .cycles_per_edge = (int32_t)json_integer_value(json_object_get(object, "cycles_per_edge")),
        .max_advisories = (int32_t)json_integer_value(json_object_get(object, "max_advisories")),
        .chain_is_citation = json_is_true(json_object_get(object, "chain_is_citation")),
        .action_depth = json_is_null(depth) ? POLICY_NO_DEPTH_LIMIT : (int32_t)json_integer_value(depth),
        .action_types = read_list(json_object_get(object, "action_types"), arena),
        .unreachable_by_design = read_list(json_object_get(object, "unreachable_by_design"), arena),
        .loop_repeats = (int32_t)json_integer_value(json_object_get(object, "loop_repeats")),
        .loop_exempt = read_list(json_object_get(object, "loop_exempt"), arena),
    };
    json_decref(object);
    SCOPED_BUF(again);
    policy_json(&again, policy);
    return slice_equal(buf_slice(&again), text) && policy->cycles_per_edge > 0 &&
           policy->max_advisories > 0 && policy->action_depth >= POLICY_NO_DEPTH_LIMIT &&
           (policy->loop_repeats == 0 ||
            (policy->loop_repeats >= POLICY_MIN_LOOP_REPEATS && policy->loop_repeats <= LOOP_WINDOW_STEPS));
}

static bool read_audit(struct db *db, struct arena *arena, struct audit *audit, struct error *err)
{
    int version;
    if (!audit_stored_version(db, &version, err))
        return false;
    if (version == 0)
        return error_set(err, ERROR_FATAL,
                         "this database has no audit %s; check -d and -G, or create it with "
                         "'loopseal run' or 'loopseal migrate'",
                         db_schema(db));
    if (version < audit_version())
        return error_set(err, ERROR_FATAL,
                         "the audit %s has schema version %d; bring it to %d with "
                         "'loopseal migrate'",
                         db_schema(db), version, audit_version());

    SCOPED_RESULT *result = db_query(db, "read the audit", "SELECT policy, origin FROM audit", NULL, err);
    if (!result)
        return false;
    struct row r = {.result = result};
    if (PQntuples(result) != 1 || !audit_parse_policy(row_bytes(&r), arena, &audit->policy))
        return error_set(err, ERROR_FATAL,
                         "the stored policy of the audit %s is damaged; restore it from a backup",
                         db_schema(db));
    audit->origin = arena_copy(arena, row_bytes(&r));
    return true;
}

bool audit_open(struct db *db, struct arena *arena, struct audit *audit, struct error *err)
{
    return db_end(db, db_begin(db, DB_READ, err) && read_audit(db, arena, audit, err), err);
}

struct db *audit_connect(const char *conninfo, const char *name, struct arena *arena, struct audit *audit,
                         struct error *err)
{
    struct db *db = db_new(conninfo, name, "command", err);
    if (db && audit_open(db, arena, audit, err))
        return db;
    db_free(db);
    return NULL;
}
