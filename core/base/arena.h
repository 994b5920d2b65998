/* core/base/arena.h: a bump allocator. Zero is an empty arena. Allocations never move. */
#ifndef CORE_BASE_ARENA_H
#define CORE_BASE_ARENA_H

#include "core/base/slice.h"

struct arena {
    struct arena_block *used, *spare;
    char *next;
    size_t left;
    size_t size; /* Bytes in the used blocks. */
};

/* Room for `count` items, aligned to 8 bytes and not zeroed. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *a, size_t count, size_t size);
/* Has an empty arena use this memory first, until it is next reset. The caller keeps it. */
void arena_lend(struct arena *a, void *memory, size_t size);
/* About how much has been allocated. */
static inline size_t arena_used(const struct arena *a)
{
    return a->size - a->left;
}
/* An absent slice stays absent. */
struct slice arena_copy(struct arena *a, struct slice s);
/* Frees every allocation, and keeps the ordinary blocks for the next use. */
void arena_reset(struct arena *a);
void arena_free(struct arena *a);

#define SCOPED_ARENA(name) __attribute__((cleanup(arena_free))) struct arena name = {0}

#endif
