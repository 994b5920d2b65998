/* core/slice.h: borrowed bytes, not NUL-terminated. A NULL ptr means "absent", which differs from empty. */
#ifndef CORE_SLICE_H
#define CORE_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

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

#endif
