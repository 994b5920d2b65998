#include "pg/write/outbox.h"

#include "pg/tables/advisory_row.h"
#include "pg/tables/rejection.h"

enum {
    TAKE_ROWS = 64,
    TAKE_BYTES = 4 << 20,
};

bool outbox_add(struct db *db, enum output_kind kind, const int64_t *ids, size_t count, size_t bytes,
                struct error *err)
{
    struct params p = {0};
    params_int(&p, kind);
    params_ints(&p, ids, count);
    params_int(&p, (int64_t)bytes);
    return db_exec(db, "add to the outbox", "INSERT INTO outbox (kind, ids, bytes) VALUES ($1, $2, $3)", &p,
                   err);
}

bool outbox_ages(struct db *db, int64_t ages[static OUTPUT_KINDS], struct error *err)
{
    static const char sql[] =
        "SELECT (SELECT greatest(0, extract(epoch FROM clock_timestamp() - o.stored_at) * 1000)::bigint "
        "FROM outbox o WHERE o.kind = k ORDER BY o.id LIMIT 1) FROM generate_series(0, 2) k ORDER BY k";
    SCOPED_RESULT *result = db_query(db, "look at the outbox", sql, NULL, err);
    for (int kind = 0; result && kind < OUTPUT_KINDS; kind++) {
        struct row r = {result, kind, 0};
        ages[kind] = row_is_null(&r) ? -1 : row_int(&r);
    }
    return result != NULL;
}

/* Losing this commit only repeats messages, so it does not wait for the disk. */
static bool take_turn(struct db *db, enum output_kind kind, struct error *err)
{
    static const char sql[] =
        "SELECT pg_advisory_xact_lock(1819242360 + $1::integer, 'outbox'::regclass::oid::integer), "
        "set_config('synchronous_commit', 'off', true)";
    struct params p = {0};
    params_int(&p, kind);
    return db_exec(db, "lock the outbox", sql, &p, err);
}

#define IN_ORDER(columns, table, key)                                                                        \
    "SELECT " columns " FROM unnest($1) WITH ORDINALITY AS wanted (id, place), "                             \
    "LATERAL (SELECT * FROM " table " WHERE " key " = wanted.id OFFSET 0) "

PGresult *outbox_take(struct db *db, enum output_kind kind, bool *more, struct error *err)
{
    static const char take[] =
        "WITH oldest AS (SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS ahead FROM outbox "
        "  WHERE kind = $1 ORDER BY id LIMIT $2), "
        "taken AS (DELETE FROM outbox WHERE kind = $1 AND id = ANY (ARRAY(SELECT id FROM oldest WHERE ahead < $3)) "
        "  RETURNING id, ids, bytes) "
        "SELECT ids, bytes FROM taken ORDER BY id";
    static const char *const read[OUTPUT_KINDS] = {
        [OUTPUT_ADVISORY] = IN_ORDER(ADVISORY_COLUMNS, "advisory", "id") "a ORDER BY wanted.place",
        [OUTPUT_SEAL] = IN_ORDER(SEAL_COLUMNS, "seal", "session") "z ORDER BY wanted.place",
        [OUTPUT_REJECTION] = IN_ORDER(REJECTION_COLUMNS, "rejection", "id") "r ORDER BY wanted.place",
    };
    if (!take_turn(db, kind, err))
        return NULL;
    struct params p = {0};
    params_int(&p, kind);
    params_int(&p, TAKE_ROWS);
    params_int(&p, TAKE_BYTES);
    SCOPED_RESULT *rows = db_query(db, "take from the outbox", take, &p, err);
    if (!rows)
        return NULL;

    SCOPED_ARENA(arena);
    VEC(int64_t) ids = {0};
    int64_t bytes = 0;
    for (int i = 0; i < PQntuples(rows); i++) {
        struct row r = {rows, i, 0};
        size_t count;
        const int64_t *some = row_ints(&r, &arena, &count);
        for (size_t j = 0; j < count; j++)
            VEC_PUSH(ids, some[j]);
        bytes += row_int(&r);
    }
    *more = PQntuples(rows) == TAKE_ROWS || bytes >= TAKE_BYTES;
    params_ints(&p, ids.items, ids.count);
    free(ids.items);
    return db_query(db, "read what the outbox names", read[kind], &p, err);
}

bool outbox_keep_alive(struct db *db, struct error *err)
{
    return db_exec(db, "keep the outbox", "SELECT", NULL, err);
}
