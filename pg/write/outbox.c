#include "pg/write/outbox.h"

#include "pg/tables/advisory_row.h"
#include "pg/tables/rejection.h"

#define TAKE_ROWS "64"
#define TAKE_BYTES "4194304"

bool outbox_inspect(struct db *db, struct outbox_state *state, struct error *err)
{
    static const char sql[] =
        "SELECT " DB_HAS_STANDBY
        ", (SELECT greatest(0, extract(epoch FROM clock_timestamp() - o.stored_at) * 1000)::bigint "
        "FROM outbox o WHERE o.kind = k ORDER BY o.id LIMIT 1) FROM generate_series(0, 2) k ORDER BY k";
    SCOPED_RESULT *result = NULL;
    bool begun = db_begin(db, DB_WORKER, err);
    if (begun)
        db_defer(db, "look at the outbox", sql, NULL, db_keep_result, &result);
    if (!db_end(db, begun, err))
        return false;
    for (int kind = 0; kind < OUTPUT_KINDS; kind++) {
        struct row r = {result, kind, 0};
        state->has_standby = row_bool(&r);
        state->ages_ms[kind] = row_is_null(&r) ? -1 : row_int(&r);
    }
    return true;
}

/* Adds the ids of the oldest rows as a parameter, once the standbys have those rows. */
static bool list_replicated(struct db *db, enum output_kind kind, struct params *ids, struct error *err)
{
    static const char sql[] =
        "SELECT ARRAY(SELECT id FROM outbox WHERE kind = $1 ORDER BY id LIMIT " TAKE_ROWS ")";
    SCOPED_RESULT *result = NULL;
    bool begun = db_begin(db, DB_WORKER, err);
    if (begun) {
        struct params p = {0};
        params_int(&p, kind);
        db_defer(db, "look at the outbox", sql, &p, db_keep_result, &result);
        db_defer_standby_wait(db);
    }
    if (!db_end(db, begun, err))
        return false;
    SCOPED_ARENA(arena);
    size_t count;
    const int64_t *list = row_ints(&(struct row){.result = result}, &arena, &count);
    params_ints(ids, list, count);
    return true;
}

/* $1 lists the rows that the standbys have. Where there is no standby, any row will do. */
#define TAKE(columns, table, alias, key)                                                                     \
    "WITH oldest AS (SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS ahead FROM outbox "                 \
    "  WHERE kind = $2 ORDER BY id LIMIT " TAKE_ROWS "), "                                                   \
    "taken AS (DELETE FROM outbox WHERE kind = $2 AND id = ANY (ARRAY(SELECT id FROM oldest "                \
    "  WHERE ahead < " TAKE_BYTES " AND (id = ANY ($1) OR NOT " DB_HAS_STANDBY "))) RETURNING id, ids) "     \
    "SELECT " columns " FROM taken, unnest(taken.ids) WITH ORDINALITY AS wanted (id, place), "               \
    "LATERAL (SELECT * FROM " table " WHERE " key " = wanted.id OFFSET 0) " alias                            \
    " ORDER BY taken.id, wanted.place"

PGresult *outbox_take(struct db *db, enum output_kind kind, struct outbox_state *state, bool *more,
                      struct error *err)
{
    /* Losing this commit only repeats messages, so it does not wait for the disk. */
    static const char lock[] =
        "SELECT pg_advisory_xact_lock(1819242360 + $1::integer, 'outbox'::regclass::oid::integer), "
        "set_config('synchronous_commit', 'off', true)";
    static const char *const take[OUTPUT_KINDS] = {
        [OUTPUT_ADVISORY] = TAKE(ADVISORY_COLUMNS, "advisory", "a", "id"),
        [OUTPUT_SEAL] = TAKE(SEAL_COLUMNS, "seal", "z", "session"),
        [OUTPUT_REJECTION] = TAKE(REJECTION_COLUMNS, "rejection", "r", "id"),
    };
    static const char left[] = "SELECT EXISTS (SELECT FROM outbox WHERE kind = $1), " DB_HAS_STANDBY;
    struct params wanted = {0}, p = {0};
    if (!state->has_standby)
        params_ints(&wanted, NULL, 0);
    if ((state->has_standby && !list_replicated(db, kind, &wanted, err)) || !db_begin(db, DB_WORKER, err)) {
        params_free(&wanted);
        return NULL;
    }
    params_int(&p, kind);
    db_defer(db, "lock the outbox", lock, &p, NULL, NULL);
    PGresult *outputs = NULL;
    params_int(&wanted, kind);
    db_defer(db, "take from the outbox", take[kind], &wanted, db_keep_result, &outputs);
    params_int(&p, kind);
    SCOPED_RESULT *result = db_query(db, "look at the outbox", left, &p, err);
    if (!result) {
        PQclear(outputs);
        return NULL;
    }
    struct row r = {.result = result};
    *more = row_bool(&r);
    state->has_standby = row_bool(&r);
    return outputs;
}

bool outbox_keep_alive(struct db *db, struct error *err)
{
    return db_exec(db, "keep the outbox", "SELECT", NULL, err);
}
