#include "pg/write/ledger.h"

#include <inttypes.h>

#include "pg/client/row.h"
#include "pg/client/wire.h"
#include "pg/tables/advisory_row.h"

enum {
    SEALS_AT_ONCE = 50000, /* Passed by at most one batch's seals. */
};

bool ledger_state(struct db *db, struct arena *arena, struct ledger_state *out, struct error *err)
{
    static const char sql[] =
        "SELECT a.origin, a.origin_note, (SELECT max(ledger_index) + 1 FROM ledger), " COSIGNED_NOTE
        ", c.id, "
        "       EXISTS (SELECT FROM cosignature WHERE checkpoint = c.id), d.size, d.root, "
        "       EXISTS (SELECT FROM ledger_queue) "
        "FROM audit a "
        "LEFT JOIN (SELECT id, note FROM checkpoint ORDER BY id DESC LIMIT 1) c ON true "
        "LEFT JOIN LATERAL (SELECT size, root FROM divergence WHERE origin = a.origin COLLATE \"C\" "
        "                   ORDER BY size DESC LIMIT 1) d ON true";
    SCOPED_RESULT *result = db_query(db, "read the ledger's head", sql, NULL, err);
    if (!result)
        return false;
    if (PQntuples(result) != 1)
        return error_set(err, ERROR_FATAL, "the table `audit` has lost its row");

    struct row r = {result, 0, 0};
    out->origin = arena_copy(arena, row_bytes(&r));
    out->origin_note = arena_copy(arena, row_bytes(&r));
    int64_t size = row_int(&r);
    out->size = size > 0 ? (uint64_t)size : 0;
    out->note = arena_copy(arena, row_bytes(&r));
    out->checkpoint = row_int(&r);
    out->cosigned = row_bool(&r);
    out->diverged.size = (uint64_t)row_int(&r);
    row_hash(&r, &out->diverged.root);
    out->queued = row_bool(&r);
    return true;
}

static bool read_note(struct db *db, const char *sql, struct params *p, struct arena *arena,
                      struct slice *note, struct error *err)
{
    SCOPED_RESULT *result = db_query(db, "read a checkpoint", sql, p, err);
    *note = PQntuples(result) ? arena_copy(arena, row_bytes(&(struct row){result, 0, 0})) : (struct slice){0};
    return result != NULL;
}

bool ledger_last_signed(struct db *db, struct arena *arena, struct slice *note, struct error *err)
{
    static const char sql[] =
        "SELECT note FROM checkpoint WHERE strpos(note, E'\\n\\n') > 0 ORDER BY id DESC LIMIT 1";
    return read_note(db, sql, NULL, arena, note, err);
}

bool ledger_best_checkpoint(struct db *db, uint64_t size, struct arena *arena, struct slice *note,
                            struct error *err)
{
    static const char sql[] =
        "SELECT " COSIGNED_NOTE " FROM (SELECT * FROM checkpoint ORDER BY id DESC LIMIT 64) c, audit a "
        "WHERE c.size >= $1 ORDER BY (SELECT count(*) FROM cosignature WHERE checkpoint = c.id "
        "                             AND starts_with(c.note, a.origin || E'\\n')) DESC, c.id DESC LIMIT 1";
    struct params p = {0};
    params_int(&p, (int64_t)size);
    return read_note(db, sql, &p, arena, note, err);
}

bool ledger_lock(struct db *db, struct error *err)
{
    /* The keys name the table as the catalogue does, so no two audits share them. It waits, since a time-out
     * is what gets a frozen holder evicted (pg/client/db.c). */
    static const char sql[] = "SELECT pg_advisory_xact_lock('pg_class'::regclass::oid::integer, "
                              "                             'ledger'::regclass::oid::integer)";
    return db_exec(db, "lock the ledger", sql, NULL, err);
}

/* Reads the roots of complete subtrees. Each is in the row of its last leaf, at the place of its height. */
static bool read_subtrees(struct db *db, const struct range *subtrees, size_t count, struct hash *roots,
                          struct error *err)
{
    static const char sql[] = "SELECT (SELECT substring(hashes FROM 32 * u.height + 1 FOR 32) "
                              "        FROM ledger WHERE ledger_index = u.last) "
                              "FROM unnest($1, $2) WITH ORDINALITY u (last, height, n) ORDER BY n";
    if (count == 0)
        return true;
    struct params p = {0};
    struct buf *lasts = params_array(&p, SQL_BIGINT, count), *heights = params_array(&p, SQL_INTEGER, count);
    for (size_t i = 0; i < count; i++) {
        wire_bigint(lasts, (int64_t)subtrees[i].end - 1);
        wire_integer(heights, __builtin_ctzll(subtrees[i].end - subtrees[i].begin));
    }
    SCOPED_RESULT *result = db_query(db, "read the ledger", sql, &p, err);
    if (!result)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!row_hash(&(struct row){result, (int)i, 0}, &roots[i]))
            return error_set(err, ERROR_INPUT, "the ledger lacks a hash at index %" PRIu64,
                             subtrees[i].end - 1);
    return true;
}

bool ledger_frontier(struct db *db, uint64_t size, struct frontier *out, struct error *err)
{
    struct ranges parts;
    merkle_split((struct range){0, size}, &parts);
    out->size = size;
    out->peaks.count = parts.count;
    return read_subtrees(db, parts.items, parts.count, out->peaks.hashes, err);
}

bool ledger_path(struct db *db, const struct ranges *plan, struct path *out, struct error *err)
{
    SCOPED_ARENA(arena);
    struct range *subtrees = arena_alloc(&arena, plan->count * MERKLE_MAX_PATH + 1, sizeof *subtrees);
    size_t count = 0, widths[MERKLE_MAX_PATH];
    for (size_t i = 0; i < plan->count; i++) {
        struct ranges parts;
        merkle_split(plan->items[i], &parts);
        memcpy(subtrees + count, parts.items, parts.count * sizeof *subtrees);
        widths[i] = parts.count;
        count += parts.count;
    }
    struct hash *roots = arena_alloc(&arena, count + 1, sizeof *roots);
    if (!read_subtrees(db, subtrees, count, roots, err))
        return false;

    out->count = plan->count;
    for (size_t i = 0; i < plan->count; roots += widths[i++]) {
        struct frontier f = {.peaks.count = widths[i]};
        memcpy(f.peaks.hashes, roots, widths[i] * sizeof *roots);
        out->hashes[i] = frontier_root(&f);
    }
    return true;
}

bool ledger_extends(struct db *db, const struct head *head, const struct head *old, bool *extends,
                    struct error *err)
{
    *extends = old->size == 0;
    if (old->size == 0 || old->size > head->size)
        return true;
    /* Comparing the stored root of the old size would not do: the rows above it could say anything. */
    struct ranges plan;
    struct path path;
    merkle_plan_consistency(old->size, head->size, &plan);
    if (!ledger_path(db, &plan, &path, err))
        return false;
    *extends = merkle_extends(&head->root, head->size, &old->root, old->size, &path);
    return true;
}

bool ledger_find(struct db *db, int64_t session, int64_t *index, struct error *err)
{
    struct params p = {0};
    params_int(&p, session);
    SCOPED_RESULT *result =
        db_query(db, "read the ledger", "SELECT ledger_index FROM ledger WHERE session = $1", &p, err);
    if (result)
        *index = PQntuples(result) ? row_int(&(struct row){result, 0, 0}) : -1;
    return result != NULL;
}

static PGresult *take_queued(struct db *db, struct error *err)
{
    /* A seal that is queued twice, or is in the ledger already, must not stop the ledger for good. */
    static const char sql[] =
        "WITH sized AS ("
        "    SELECT id, sum(cardinality(sessions)) OVER (ORDER BY id) - cardinality(sessions) AS before "
        "    FROM ledger_queue ORDER BY id LIMIT $1), "
        "taken AS ("
        "    DELETE FROM ledger_queue WHERE id = ANY (ARRAY(SELECT id FROM sized WHERE before < $1)) "
        "    RETURNING id, sessions), "
        "queued AS ("
        "    SELECT DISTINCT ON (u.session) u.session, taken.id, u.n "
        "    FROM taken, unnest(taken.sessions) WITH ORDINALITY u (session, n) "
        "    ORDER BY u.session, taken.id, u.n) "
        "SELECT q.session, " SEAL_COLUMNS " "
        "FROM queued q, LATERAL (SELECT * FROM seal WHERE session = q.session LIMIT 1) z "
        "WHERE (SELECT 1 FROM ledger WHERE session = q.session) IS NULL "
        "ORDER BY q.id, q.n";
    struct params p = {0};
    params_int(&p, SEALS_AT_ONCE);
    return db_query(db, "take the queued seals", sql, &p, err);
}

bool ledger_append(struct db *db, struct frontier *f, bool *more, struct error *err)
{
    static const char sql[] = "INSERT INTO ledger (ledger_index, session, hashes) "
                              "SELECT $1 + n - 1, session, hashes "
                              "FROM unnest($2, $3) WITH ORDINALITY u (session, hashes, n)";
    SCOPED_RESULT *seals = take_queued(db, err);
    if (!seals)
        return false;
    int count = PQntuples(seals);

    struct params p = {0};
    params_int(&p, (int64_t)f->size);
    struct buf *sessions = params_array(&p, SQL_BIGINT, (size_t)count);
    struct buf *hashes = params_array(&p, SQL_BYTEA, (size_t)count);
    for (int i = 0; i < count; i++) {
        struct row r = {seals, i, 0};
        wire_bigint(sessions, row_int(&r));
        struct seal seal;
        seal_read(&r, &seal);
        struct hash leaf = seal_leaf(&seal);
        struct path completed;
        frontier_add(f, &leaf, &completed);
        wire_bytes(hashes, (struct slice){(const char *)completed.hashes, completed.count * HASH_SIZE});
    }
    *more = count >= SEALS_AT_ONCE;
    return db_exec(db, "extend the ledger", sql, &p, err);
}

bool ledger_add_checkpoint(struct db *db, uint64_t size, struct slice note, int64_t *id, struct error *err)
{
    static const char sql[] = "INSERT INTO checkpoint (size, note) VALUES ($1, $2) RETURNING id";
    struct params p = {0};
    params_int(&p, (int64_t)size);
    params_text(&p, note);
    SCOPED_RESULT *result = db_query(db, "store a checkpoint", sql, &p, err);
    if (result)
        *id = row_int(&(struct row){result, 0, 0});
    return result != NULL;
}

bool ledger_set_origin(struct db *db, struct slice origin, struct slice note, struct error *err)
{
    struct params p = {0};
    params_text(&p, origin);
    params_text(&p, note);
    return db_exec(db, "change the origin", "UPDATE audit SET origin = $1, origin_note = $2", &p, err);
}

bool ledger_add_cosignature(struct db *db, int64_t checkpoint, struct slice text,
                            const struct verifier *witness, struct slice line, struct error *err)
{
    static const char sql[] = "INSERT INTO cosignature (checkpoint, witness, line) "
                              "SELECT id, $3, $4 FROM checkpoint WHERE id = $1 AND starts_with(note, $2) "
                              "ON CONFLICT DO NOTHING";
    SCOPED_BUF(key);
    verifier_add(&key, witness);
    struct params p = {0};
    params_int(&p, checkpoint);
    params_text(&p, text);
    params_text(&p, buf_slice(&key));
    params_text(&p, line);
    return db_exec(db, "store a cosignature", sql, &p, err);
}

bool ledger_add_divergence(struct db *db, struct slice origin, const struct head *head, struct error *err)
{
    static const char sql[] = "INSERT INTO divergence (origin, size, root) VALUES ($1, $2, $3) "
                              "ON CONFLICT DO NOTHING";
    struct params p = {0};
    params_text(&p, origin);
    params_int(&p, (int64_t)head->size);
    params_hash(&p, &head->root);
    return db_exec(db, "record a divergence", sql, &p, err);
}
