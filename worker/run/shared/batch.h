/* worker/run/shared/batch.h: decoded messages on their way to one or more transactions. Not thread-safe. */
#ifndef WORKER_RUN_SHARED_BATCH_H
#define WORKER_RUN_SHARED_BATCH_H

#include "core/base/arena.h"
#include "core/base/hash_table.h"
#include "core/session/event.h"

enum {
    /* A batch is full at this size. Larger ones spread the cost of each session's row over more entries. */
    BATCH_BYTES = 24 << 20,
};

enum item_kind {
    ITEM_EVENT,
    ITEM_REJECTED,
    ITEM_SKIP, /* No message: there is nothing more to read before origin.offset. */
    ITEM_GAP,  /* No message: an accepted gap, after which reading goes on at origin.offset. */
};

/* All that it points to is in its batch's arena. */
struct item {
    enum item_kind kind;
    uint32_t index; /* Among the batch's items; set by batch_add. */
    struct origin origin;
    struct slice key, value, headers; /* As received, for a rejection. Headers as in pg/tables/rejection.h. */
    enum reject reject;
    struct slice why;
    struct event event; /* Of a rejected item, only the tenant and session_id, which may be absent. */
};

/* What planning a transaction needs of an item. Items are far apart and cold by then, and these are not. */
struct item_ref {
    const struct item *item;
    int32_t partition;
    uint32_t kind : 2;   /* enum item_kind */
    uint32_t group : 30; /* An event's session, among the batch's groups. */
};

/* Some of a batch's items, in order of arrival. */
struct item_refs {
    struct item_ref *items;
    size_t count, capacity;
};

/* The events of one session. */
struct group {
    struct slice tenant, session_id;
    uint64_t hash;
    size_t events, refs, id_bytes; /* In the whole batch. */
};

/* Zero, with a seed, is an empty batch. */
struct batch {
    uint64_t seed;
    struct arena arena;
    void *home; /* Lent to the arena. */
    struct item_refs items;
    VEC(struct group) groups;
    struct arena names; /* Of the groups, side by side, since each event is compared with one. */
    struct table by_name;
};

/* A zeroed item in the batch's arena. It is no part of the batch until batch_add. */
struct item *batch_item(struct batch *b);
void batch_add(struct batch *b, struct item *item);
static inline bool batch_is_full(const struct batch *b)
{
    return arena_used(&b->arena) >= BATCH_BYTES;
}
/* Empties it and keeps the memory. */
void batch_reset(struct batch *b);
void batch_free(struct batch *b);

#endif
