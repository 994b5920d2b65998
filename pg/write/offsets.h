/* pg/write/offsets.h: how far an audit has applied each partition. All calls are within a transaction. */
#ifndef PG_WRITE_OFFSETS_H
#define PG_WRITE_OFFSETS_H

#include "pg/client/db.h"

#define OFFSET_NONE INT64_C(-1)

/* A message by which a topic is told from a later one of the same name. */
struct last_message {
    int64_t offset; /* OFFSET_NONE if there is none. */
    struct hash fingerprint;
};

struct partition_offset {
    int32_t partition;
    int64_t first, next;      /* `next` is OFFSET_NONE while nothing is stored for the partition. */
    struct last_message last; /* The last message applied. */
    char cluster_id[64];
};

struct partition_offsets {
    struct partition_offset *items;
    size_t count, capacity;
};

/* The offset of a partition in a list, or one with nothing stored. */
struct partition_offset offsets_find(const struct partition_offsets *offsets, int32_t partition);
/* True if `stored` has each partition of `expected` just where that has it. */
bool offsets_agree(const struct partition_offsets *expected, const struct partition_offsets *stored);
void offsets_copy(struct partition_offsets *to, const struct partition_offsets *from);

/* Replaces *stored with the offsets of a topic. With `lock`, only of those partitions, which are locked. */
MUST_CHECK bool offsets_read(struct db *db, const char *topic, const struct partition_offsets *lock,
                             struct partition_offsets *stored, struct error *err);
void offsets_defer_read(struct db *db, const char *topic, const struct partition_offsets *lock,
                        struct partition_offsets *stored);
/* Stores the offsets of `after` that differ from those of `before`, a list of the same partitions in the same
 * order, which were locked. ERROR_RETRY if another worker stores a partition's first offset meanwhile. */
void offsets_defer_write(struct db *db, const char *topic, const struct partition_offsets *before,
                         const struct partition_offsets *after);
/* Records a gap after `stored`, and marks the sessions that are open across it. */
void offsets_defer_gap(struct db *db, const char *topic, const struct partition_offset *stored,
                       int64_t resumed_at, struct slice reason);

#endif
