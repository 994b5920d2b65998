#include "pg/write/batch_write.h"

#include <assert.h>

#include "pg/client/wire.h"

bool writes_lock(struct db *db, struct session_lock *const *locks, size_t count, struct error *err)
{
    /* A lateral join is a loop over the names, so rows are locked and returned in their order. */
    static const char sql[] =
        "SELECT CASE WHEN x.id IS NULL THEN nextval('session_number') END, x.* "
        "FROM unnest($1, $2) AS wanted (tenant, session_id) LEFT JOIN LATERAL ("
        "  SELECT " SESSION_COLUMNS ", s.ctid FROM session s "
        "  WHERE s.tenant = wanted.tenant AND s.session_id = wanted.session_id FOR UPDATE) x ON true";
    struct params p = {0};
    struct buf *tenants = params_array(&p, SQL_TEXT, count), *ids = params_array(&p, SQL_TEXT, count);
    for (size_t i = 0; i < count; i++) {
        wire_bytes(tenants, locks[i]->row.summary.tenant);
        wire_bytes(ids, locks[i]->row.summary.session_id);
    }
    SCOPED_RESULT *result = db_query(db, "lock the sessions", sql, &p, err);
    if (!result)
        return false;
    assert((size_t)PQntuples(result) == count);
    for (size_t i = 0; i < count; i++) {
        struct session_lock *lock = locks[i];
        struct slice tenant = lock->row.summary.tenant, session_id = lock->row.summary.session_id;
        struct row r = {result, (int)i, 0};
        int64_t free_id = row_int(&r);
        session_row_read(&r, &lock->row);
        lock->exists = free_id == 0;
        if (lock->exists) {
            assert(slice_equal(lock->row.summary.tenant, tenant) &&
                   slice_equal(lock->row.summary.session_id, session_id));
            memcpy(lock->place, row_bytes(&r).ptr, sizeof lock->place);
        } else {
            lock->row.id = free_id;
        }
        lock->row.summary.tenant = tenant;
        lock->row.summary.session_id = session_id;
    }
    return true;
}

void writes_session(struct writes *w, const struct session_lock *lock)
{
    VEC_PUSH(w->changed, lock);
}

static struct buf *start_row(struct pending *p, int columns, int64_t key)
{
    wire_raw16(&p->rows, columns);
    if (key)
        VEC_PUSH(p->keys, key);
    else
        VEC_PUSH(p->key_places, p->rows.len + 4);
    wire_bigint(&p->rows, key);
    return &p->rows;
}

static const char copy_advisories[] =
    "COPY advisory (id, session, number, position, length, limit_reached, tenant, session_id, \"check\", severity, "
    "graph, agent_id, layer, records, entries, recommendation, decision_hash) FROM STDIN (FORMAT binary)";

void writes_advisory(struct writes *w, int64_t session, const struct advisory *a)
{
    struct buf *out = start_row(&w->outputs[OUTPUT_ADVISORY], 17, 0);
    wire_bigint(out, session);
    wire_integer(out, a->number);
    wire_integer(out, a->position);
    wire_integer(out, a->length);
    wire_bool(out, a->limit_reached);
    wire_bytes(out, a->tenant);
    wire_bytes(out, a->session_id);
    wire_bytes(out, slice_of(check_name(a->check)));
    wire_bytes(out, slice_of(check_severity(a->check)));
    wire_bytes(out, slice_of(graph_kind_name(a->graph)));
    wire_bytes(out, a->agent_id);
    wire_bytes(out, a->layer);
    wire_texts(out, a->records);
    wire_texts(out, a->entries);
    wire_bytes(out, a->recommendation);
    wire_hash(out, &a->decision_hash);
}

static const char copy_seals[] =
    "COPY seal (session, finalized_at, v, record_count, log_size, advisory_count, cyclic_nodes, dead, "
    "profile_delivered, tenant, session_id, root, log_root, policy) FROM STDIN (FORMAT binary)";

void writes_seal(struct writes *w, int64_t session, const struct seal *s)
{
    const uint32_t numbers[] = {s->v,    s->record_count,     s->log_size, s->advisory_count, s->cyclic_nodes,
                                s->dead, s->profile_delivered};
    struct buf *out = start_row(&w->outputs[OUTPUT_SEAL], 14, session);
    wire_instant(out, s->finalized_at);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        wire_integer(out, numbers[i]);
    wire_bytes(out, s->tenant);
    wire_bytes(out, s->session_id);
    wire_hash(out, &s->root);
    wire_hash(out, &s->log_root);
    wire_hash(out, &s->policy);
}

static const char copy_rejections[] =
    "COPY rejection (id, kafka_offset, kafka_time, kafka_partition, topic, code, message, tenant, session_id, key, "
    "headers, payload, payload_digest) FROM STDIN (FORMAT binary)";

void writes_rejection(struct writes *w, const struct rejection *r)
{
    const struct slice fields[] = {
        r->topic,      r->code, r->message, r->tenant,
        r->session_id, r->key,  r->headers, r->withheld ? (struct slice){0} : r->payload};
    struct hash digest = hash_of(r->payload.ptr, r->payload.len);
    struct buf *out = start_row(&w->outputs[OUTPUT_REJECTION], 13, 0);
    wire_bigint(out, r->origin.offset);
    wire_instant(out, r->origin.instant);
    wire_integer(out, r->origin.partition);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        wire_bytes(out, fields[i]);
    wire_hash(out, r->payload.ptr ? &digest : NULL);
}

enum {
    CHANGING_COLUMNS = 8,
};

/* The columns of a session that a batch changes, each to its own buffer or all to one. */
static void write_changing(struct buf *const out[static CHANGING_COLUMNS], const struct session_row *row)
{
    static const uint32_t none[CHECK_COUNT];
    const struct session_summary *s = &row->summary;
    wire_instant(out[0], row->last_event_at);
    wire_integer(out[1], s->entry_count);
    wire_integer(out[2], s->record_count);
    wire_integer(out[3], s->start_position);
    wire_integer(out[4], s->state);
    wire_bool(out[5], row->split);
    wire_bytes(out[6], (struct slice){(const char *)s->running_hash, sizeof s->running_hash});
    size_t counts = memcmp(s->advisory_counts, none, sizeof none) == 0 ? 0 : CHECK_COUNT;
    wire_raw32(out[7], (int64_t)(4 * counts));
    for (size_t i = 0; i < counts; i++)
        wire_raw32(out[7], s->advisory_counts[i]);
}

static bool insert_sessions(const struct writes *w, struct db *db, struct error *err)
{
    static const char sql[] =
        "COPY session (id, tenant, session_id, kafka_partition, last_event_at, entry_count, record_count, "
        "start_position, state, split, fold, advisory_counts) FROM STDIN (FORMAT binary)";
    SCOPED_BUF(rows);
    struct buf *const columns[CHANGING_COLUMNS] = {&rows, &rows, &rows, &rows, &rows, &rows, &rows, &rows};
    for (size_t i = 0; i < w->changed.count; i++) {
        const struct session_row *row = &w->changed.items[i]->row;
        if (w->changed.items[i]->exists)
            continue;
        wire_raw16(&rows, 4 + CHANGING_COLUMNS);
        wire_bigint(&rows, row->id);
        wire_bytes(&rows, row->summary.tenant);
        wire_bytes(&rows, row->summary.session_id);
        wire_integer(&rows, row->partition);
        write_changing(columns, row);
    }
    return db_copy(db, "open sessions", sql, &rows, err);
}

static bool update_sessions(const struct writes *w, struct db *db, struct error *err)
{
    static const char sql[] =
        "UPDATE session s SET last_event_at = u.last_event_at, entry_count = u.entry_count, "
        "record_count = u.record_count, start_position = u.start_position, state = u.state, split = u.split, "
        "fold = u.fold, advisory_counts = u.advisory_counts "
        "FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9) AS u (place, last_event_at, entry_count, record_count, "
        "start_position, state, split, fold, advisory_counts) WHERE s.ctid = u.place";
    static const enum sql_type types[CHANGING_COLUMNS] = {
        SQL_TIMESTAMPTZ, SQL_INTEGER, SQL_INTEGER, SQL_INTEGER, SQL_INTEGER, SQL_BOOL, SQL_BYTEA, SQL_BYTEA};
    size_t count = 0;
    for (size_t i = 0; i < w->changed.count; i++)
        count += w->changed.items[i]->exists;
    if (count == 0)
        return true;

    struct params p = {0};
    struct buf *places = params_array(&p, SQL_TID, count), *columns[CHANGING_COLUMNS];
    for (size_t c = 0; c < CHANGING_COLUMNS; c++)
        columns[c] = params_array(&p, types[c], count);
    for (size_t i = 0; i < w->changed.count; i++) {
        const struct session_lock *lock = w->changed.items[i];
        if (lock->exists) {
            wire_bytes(places, (struct slice){lock->place, sizeof lock->place});
            write_changing(columns, &lock->row);
        }
    }
    PGresult *result = db_query(db, "update the sessions", sql, &p, err);
    bool ok = result && (strtoull(PQcmdTuples(result), NULL, 10) == count ||
                         error_set(err, ERROR_FATAL,
                                   "a locked session's row was not updated; remove any trigger or "
                                   "row policy from the audit's tables"));
    PQclear(result);
    return ok;
}

/* COPY returns nothing, so the keys that the outbox needs are drawn beforehand. */
static bool draw_keys(struct pending *rows, struct db *db, const char *table, struct error *err)
{
    static const char sql[] = "SELECT nextval((SELECT pg_get_serial_sequence($1, 'id')::regclass)) "
                              "FROM generate_series(1, $2) ORDER BY 1";
    struct params p = {0};
    params_text(&p, slice_of(table));
    params_int(&p, (int64_t)rows->key_places.count);
    SCOPED_RESULT *result = db_query(db, "number the outputs", sql, &p, err);
    for (size_t i = 0; result && i < rows->key_places.count; i++) {
        int64_t key = row_int(&(struct row){result, (int)i, 0});
        memcpy(rows->rows.data + rows->key_places.items[i], &(uint64_t){htobe64((uint64_t)key)}, 8);
        VEC_PUSH(rows->keys, key);
    }
    return result != NULL;
}

static bool queue_for_ledger(const struct pending *seals, struct db *db, struct error *err)
{
    struct params p = {0};
    params_ints(&p, seals->keys.items, seals->keys.count);
    return db_exec(db, "queue seals for the ledger", "INSERT INTO ledger_queue (sessions) VALUES ($1)", &p,
                   err);
}

bool writes_store(struct writes *w, struct db *db, bool publish, struct error *err)
{
    static const struct {
        const char *table, *what, *sql;
    } kinds[OUTPUT_KINDS] = {
        [OUTPUT_ADVISORY] = {"advisory", "store advisories", copy_advisories},
        [OUTPUT_SEAL] = {"seal", "store seals", copy_seals},
        [OUTPUT_REJECTION] = {"rejection", "store rejections", copy_rejections},
    };
    if (!update_sessions(w, db, err) || !insert_sessions(w, db, err))
        return false;
    for (enum output_kind kind = 0; kind < OUTPUT_KINDS; kind++) {
        struct pending *p = &w->outputs[kind];
        size_t bytes = p->rows.len;
        if (bytes == 0)
            continue;
        if ((p->key_places.count && !draw_keys(p, db, kinds[kind].table, err)) ||
            !db_copy(db, kinds[kind].what, kinds[kind].sql, &p->rows, err) ||
            (kind == OUTPUT_SEAL && !queue_for_ledger(p, db, err)) ||
            (publish && !outbox_add(db, kind, p->keys.items, p->keys.count, bytes, err)))
            return false;
    }
    return true;
}

void writes_free(struct writes *w)
{
    free(w->changed.items);
    for (size_t kind = 0; kind < OUTPUT_KINDS; kind++) {
        buf_free(&w->outputs[kind].rows);
        free(w->outputs[kind].keys.items);
        free(w->outputs[kind].key_places.items);
    }
    *w = (struct writes){0};
}
