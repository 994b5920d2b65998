/* core/base/mem.h: allocation that does not fail. When memory runs out the process aborts, which loses
 * nothing: progress is recorded only in the transaction that stores its effects. */
#ifndef CORE_BASE_MEM_H
#define CORE_BASE_MEM_H

#include <stddef.h>
#include <stdlib.h>

#include "core/base/slice.h"

/* Zeroed room for `count` items. Release each result here with free. */
__attribute__((malloc, returns_nonnull)) void *mem_new(size_t count, size_t size);
/* Like realloc: what is added is not zeroed. */
__attribute__((returns_nonnull)) void *mem_resize(void *items, size_t count, size_t size);
/* A NUL-terminated copy. */
__attribute__((malloc, returns_nonnull)) char *mem_string(struct slice text);
/* Makes room for `needed` items, growing *capacity geometrically. */
__attribute__((returns_nonnull)) void *mem_grow(void *items, size_t *capacity, size_t needed, size_t size);

/* Prefetches up to 2 KiB from any address. A caller that does nothing else must be inlined by force too: GCC
 * drops a call to a function that only prefetches. */
ALWAYS_INLINE void mem_prefetch(uintptr_t start, size_t size)
{
    const size_t line = 64, most = 2048;
    for (size_t at = 0; at < size && at < most; at += line)
        __builtin_prefetch((const void *)(start + at)); /* NOLINT(performance-no-int-to-ptr) */
}

/* Has `handler` called before the abort. Set it before any thread starts. */
void mem_on_exhaustion(void (*handler)(void));

/* A growing array. Zero is empty; release it with free(v.items). */
#define VEC(type)                                                                                            \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }
#define VEC_RESERVE(v, needed)                                                                               \
    ((needed) > (v).capacity                                                                                 \
         ? (void)((v).items = mem_grow((v).items, &(v).capacity, (needed), sizeof *(v).items))               \
         : (void)0)
/* The value must not read v. */
#define VEC_PUSH(v, ...) (VEC_RESERVE(v, (v).count + 1), (void)((v).items[(v).count++] = (__VA_ARGS__)))

#endif
