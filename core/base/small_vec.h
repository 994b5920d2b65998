/* core/base/small_vec.h: a growing array for what sessions keep. Compared with VEC it has a smaller header
 * and less spare room, since the spare room of every cached session counts against the cache. */
#ifndef CORE_BASE_SMALL_VEC_H
#define CORE_BASE_SMALL_VEC_H

#include <assert.h>
#include <stdint.h>

#include "core/base/mem.h"

/* Zero is empty; release it with free(v.items). */
#define SMALL_VEC(type)                                                                                      \
    struct {                                                                                                 \
        type *items;                                                                                         \
        uint32_t count, capacity;                                                                            \
    }

static inline uint32_t small_vec_capacity(size_t needed)
{
    assert(needed <= INT32_MAX);
    return (uint32_t)(needed + needed / 5 + 2);
}

#define SMALL_VEC_RESERVE(v, needed)                                                                         \
    ((needed) > (v).capacity ? (void)((v).capacity = small_vec_capacity(needed),                             \
                                      (v).items = mem_resize((v).items, (v).capacity, sizeof *(v).items))    \
                             : (void)0)
/* The value must not read v. */
#define SMALL_VEC_PUSH(v, ...)                                                                               \
    (SMALL_VEC_RESERVE(v, (v).count + 1), (void)((v).items[(v).count++] = (__VA_ARGS__)))

/* What an allocation takes from the heap: malloc adds a word, and rounds up to 16 bytes. */
static inline size_t heap_bytes(size_t size)
{
    return size ? (size + sizeof(size_t) + 15) / 16 * 16 : 0;
}
#define SMALL_VEC_BYTES(v) heap_bytes((v).capacity * sizeof *(v).items)

/* Empties a VEC of working memory, and releases it if it is large: one huge session must not set the size
 * of the process for good. */
#define VEC_RECYCLE(v)                                                                                       \
    ((v).count = 0,                                                                                          \
     (v).capacity > 65536 ? (void)(free((v).items), (v).items = NULL, (v).capacity = 0) : (void)0)

#endif
