#include "pg/write/offsets.h"

#include <stdio.h>

#include "pg/client/row.h"
#include "pg/client/wire.h"

struct partition_offset offsets_find(const struct partition_offsets *offsets, int32_t partition)
{
    for (size_t i = 0; i < offsets->count; i++)
        if (offsets->items[i].partition == partition)
            return offsets->items[i];
    return (struct partition_offset){.partition = partition, .next = OFFSET_NONE, .last.offset = OFFSET_NONE};
}

static bool same(const struct partition_offset *a, const struct partition_offset *b)
{
    return a->next == b->next && a->last.offset == b->last.offset &&
           hash_equal(&a->last.fingerprint, &b->last.fingerprint) &&
           strcmp(a->cluster_id, b->cluster_id) == 0;
}

bool offsets_agree(const struct partition_offsets *expected, const struct partition_offsets *stored)
{
    for (size_t i = 0; i < expected->count; i++) {
        struct partition_offset found = offsets_find(stored, expected->items[i].partition);
        if (!same(&expected->items[i], &found))
            return false;
    }
    return true;
}

void offsets_copy(struct partition_offsets *to, const struct partition_offsets *from)
{
    to->count = 0;
    for (size_t i = 0; i < from->count; i++)
        VEC_PUSH(*to, from->items[i]);
}

static void take_offsets(void *context, PGresult **result)
{
    struct partition_offsets *stored = context;
    for (int i = 0; i < PQntuples(*result); i++) {
        struct row r = {*result, i, 0};
        struct partition_offset m = {.partition = (int32_t)row_int(&r)};
        m.first = row_int(&r);
        m.next = row_int(&r);
        m.last.offset = row_int(&r);
        row_hash(&r, &m.last.fingerprint);
        struct slice cluster_id = row_bytes(&r);
        (void)snprintf(m.cluster_id, sizeof m.cluster_id, "%.*s", SLICE_ARG(cluster_id));
        VEC_PUSH(*stored, m);
    }
}

#define SELECT_OFFSETS                                                                                       \
    "SELECT partition, first_offset, next_offset, anchor_offset, anchor, cluster_id FROM source_offset "     \
    "WHERE topic = $1 "

void offsets_defer_read(struct db *db, const char *topic, const struct partition_offsets *lock,
                        struct partition_offsets *stored)
{
    struct params p = {0};
    params_text(&p, slice_of(topic));
    if (lock) {
        struct buf *partitions = params_array(&p, SQL_INTEGER, lock->count);
        for (size_t i = 0; i < lock->count; i++)
            wire_integer(partitions, lock->items[i].partition);
    }
    const char *sql = lock ? SELECT_OFFSETS "AND partition = ANY ($2) ORDER BY partition FOR UPDATE"
                           : SELECT_OFFSETS "ORDER BY partition";
    stored->count = 0;
    db_defer(db, "read the offsets", sql, &p, take_offsets, stored);
}

bool offsets_read(struct db *db, const char *topic, const struct partition_offsets *lock,
                  struct partition_offsets *stored, struct error *err)
{
    offsets_defer_read(db, topic, lock, stored);
    return db_wait(db, err);
}

void offsets_defer_write(struct db *db, const char *topic, const struct partition_offsets *before,
                         const struct partition_offsets *after)
{
    static const char sql[] =
        "WITH moved AS (SELECT * FROM unnest($2, $3, $4, $5, $6, $7, $8) "
        "  AS m (fresh, partition, first_offset, next_offset, cluster_id, anchor_offset, anchor)), "
        "inserted AS (INSERT INTO source_offset SELECT $1, partition, first_offset, next_offset, cluster_id, "
        "  anchor_offset, anchor FROM moved WHERE fresh) "
        "UPDATE source_offset o SET next_offset = m.next_offset, cluster_id = m.cluster_id, "
        "  anchor_offset = m.anchor_offset, anchor = m.anchor "
        "FROM moved m WHERE o.topic = $1 AND o.partition = m.partition AND NOT m.fresh";
    static const enum sql_type types[] = {SQL_BOOL, SQL_INTEGER, SQL_BIGINT, SQL_BIGINT,
                                          SQL_TEXT, SQL_BIGINT,  SQL_BYTEA};
    assert(before->count == after->count);
    size_t moved = 0;
    for (size_t i = 0; i < after->count; i++)
        moved += !same(&before->items[i], &after->items[i]);

    struct params p = {0};
    params_text(&p, slice_of(topic));
    struct buf *columns = params_arrays(&p, types, COUNT_OF(types), moved);
    for (size_t i = 0; i < after->count; i++) {
        const struct partition_offset *m = &after->items[i];
        if (same(&before->items[i], m))
            continue;
        wire_bool(&columns[0], before->items[i].next == OFFSET_NONE);
        wire_integer(&columns[1], m->partition);
        wire_bigint(&columns[2], m->first);
        wire_bigint(&columns[3], m->next);
        wire_bytes(&columns[4], slice_of(m->cluster_id));
        wire_bigint(&columns[5], m->last.offset);
        wire_hash(&columns[6], &m->last.fingerprint);
    }
    db_defer(db, "advance the offsets", sql, &p, NULL, NULL);
}

void offsets_defer_gap(struct db *db, const char *topic, const struct partition_offset *stored,
                       int64_t resumed_at, struct slice reason)
{
    static const char sql[] =
        "WITH marked AS (INSERT INTO session_gap SELECT id FROM session "
        "  WHERE state <> 2 AND (kafka_partition = $2 OR split) ON CONFLICT DO NOTHING) "
        "INSERT INTO source_gap (topic, partition, stored_offset, resumed_at, reason) "
        "VALUES ($1, $2, $3, $4, $5)";
    struct params p = {0};
    params_text(&p, slice_of(topic));
    params_int(&p, stored->partition);
    params_int(&p, stored->next);
    params_int(&p, resumed_at);
    params_text(&p, reason);
    db_defer(db, "record a gap", sql, &p, NULL, NULL);
}
