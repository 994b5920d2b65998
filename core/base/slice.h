/* core/base/slice.h: borrowed bytes, not NUL-terminated. A NULL ptr means "absent", which differs from empty.
 */
#ifndef CORE_BASE_SLICE_H
#define CORE_BASE_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* For small functions of the hot path, which has so many calls to them that compilers stop inlining. */
#define ALWAYS_INLINE __attribute__((always_inline)) static inline

struct slice {
    const char *ptr;
    size_t len;
};

struct slices {
    const struct slice *items;
    size_t count;
};

#define SLICE(literal) ((struct slice){"" literal, sizeof(literal) - 1})
/* The arguments of printf's "%.*s". */
#define SLICE_ARG(s) (int)(s).len, (s).ptr ? (s).ptr : ""
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* NULL gives the absent slice. */
static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, text ? strlen(text) : 0};
}

/* Requires start <= s.len. */
static inline struct slice slice_from(struct slice s, size_t start)
{
    return start ? (struct slice){s.ptr + start, s.len - start} : s;
}

/* Words in the machine's byte order, from any address. */
static inline uint64_t slice_load64(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline uint32_t slice_load32(const char *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* As memcpy, and returns the end of the copy. A short text takes a few moves that overlap, and no call. Each
 * caller copies one field, whose length varies little, so inlining makes the branches predictable. */
ALWAYS_INLINE char *slice_put(char *to, struct slice s)
{
#define PUT_ENDS(size) (memcpy(to, s.ptr, size), memcpy(to + s.len - (size), s.ptr + s.len - (size), size))
    if (s.len > 64 || (s.len && s.len < 4))
        memcpy(to, s.ptr, s.len);
    else if (s.len >= 32)
        PUT_ENDS(32);
    else if (s.len >= 16)
        PUT_ENDS(16);
    else if (s.len >= 8)
        PUT_ENDS(8);
    else if (s.len >= 4)
        PUT_ENDS(4);
#undef PUT_ENDS
    return to + s.len;
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool slice_starts(struct slice s, struct slice prefix)
{
    return s.len >= prefix.len && slice_equal((struct slice){s.ptr, prefix.len}, prefix);
}

/* Byte order. */
static inline int slice_compare(struct slice a, struct slice b)
{
    size_t common = a.len < b.len ? a.len : b.len;
    int order = common ? memcmp(a.ptr, b.ptr, common) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

/* For qsort and bsearch over an array of slices, or of structs that begin with one. */
static inline int slice_order(const void *a, const void *b)
{
    return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

/* Sorts into byte order and drops repeats. Returns the part of `items` that is left. */
static inline struct slices slices_sort_unique(struct slice *items, size_t count)
{
    if (count)
        qsort(items, count, sizeof *items, slice_order);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || !slice_equal(items[i], items[kept - 1]))
            items[kept++] = items[i];
    return (struct slices){items, kept};
}

/* Requires a sorted list. */
static inline bool slices_contain(struct slices sorted, struct slice item)
{
    return sorted.count && bsearch(&item, sorted.items, sorted.count, sizeof item, slice_order);
}

#endif
