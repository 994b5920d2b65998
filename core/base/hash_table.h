/* core/base/hash_table.h: a hash index over items that the caller keeps and numbers. Zero is an empty table.
 *
 * It stores 32 bits of each item's hash beside its number, and no keys: a look-up yields the candidates,
 * and the caller compares. Nothing iterates over a table, so no output can depend on the seed. */
#ifndef CORE_BASE_HASH_TABLE_H
#define CORE_BASE_HASH_TABLE_H

#include <stdint.h>

#include "core/base/slice.h"

struct table_slot {
    uint32_t hash;
    uint32_t item; /* The item's number plus 1, or 0 in an empty slot. */
};

struct table {
    struct table_slot *slots;
    uint32_t count, capacity; /* The capacity is 0 or a power of two, and always above the count. */
};

/* SipHash-1-3 under a secret seed, so that a producer cannot choose ids that collide. The result can seed
 * the hash of the next part of a compound key. */
uint64_t table_hash(uint64_t seed, struct slice key);

struct table_probe {
    const struct table *table;
    uint32_t hash, at;
};

/* for (struct table_probe p = table_probe(t, hash); table_next(&p, &item);) if (matches(item)) ... */
static inline struct table_probe table_probe(const struct table *t, uint64_t hash)
{
    return (struct table_probe){t, (uint32_t)hash, (uint32_t)hash};
}

static inline bool table_next(struct table_probe *p, uint32_t *item)
{
    if (p->table->capacity == 0)
        return false;
    for (;;) {
        struct table_slot slot = p->table->slots[p->at++ & (p->table->capacity - 1)];
        if (slot.item == 0)
            return false;
        if (slot.hash == p->hash) {
            *item = slot.item - 1;
            return true;
        }
    }
}

/* Makes room for `count` items in all. Ends any probe. */
void table_reserve(struct table *t, size_t count);
/* Requires item < UINT32_MAX. Ends any probe. Amortised O(1). */
void table_add(struct table *t, uint64_t hash, uint32_t item);
/* Requires that the item was added with this hash. */
void table_remove(struct table *t, uint64_t hash, uint32_t item);
/* Empties the table and keeps its memory. */
void table_clear(struct table *t);
void table_free(struct table *t);

static inline size_t table_bytes(const struct table *t)
{
    return t->capacity * sizeof *t->slots;
}

#endif
