/* core/base/buf.h: a growing run of bytes. Zero is an empty buffer; set len to 0 to use it again. */
#ifndef CORE_BASE_BUF_H
#define CORE_BASE_BUF_H

#include <stdint.h>

#include "core/base/mem.h"
#include "core/base/slice.h"

struct buf {
    char *data;
    size_t len, capacity;
};

void buf_free(struct buf *b);
/* Declares a buffer that is released at the end of its block. */
#define SCOPED_BUF(name) __attribute__((cleanup(buf_free))) struct buf name = {0}

__attribute__((cold)) void buf_grow(struct buf *b, size_t more);

/* Returns room for `more` bytes at the end. The caller adds what it wrote to len. */
ALWAYS_INLINE char *buf_reserve(struct buf *b, size_t more)
{
    if (more >= b->capacity - b->len)
        buf_grow(b, more);
    return b->data + b->len;
}

ALWAYS_INLINE void buf_bytes(struct buf *b, const void *bytes, size_t len)
{
    if (len == 0)
        return;
    memcpy(buf_reserve(b, len), bytes, len);
    b->len += len;
}

static inline void buf_add(struct buf *b, struct slice s)
{
    buf_bytes(b, s.ptr, s.len);
}

static inline void buf_text(struct buf *b, const char *text)
{
    buf_bytes(b, text, strlen(text));
}

ALWAYS_INLINE void buf_char(struct buf *b, char c)
{
    buf_bytes(b, &c, 1);
}

/* Never absent. Valid until the buffer next changes. */
static inline struct slice buf_slice(const struct buf *b)
{
    return (struct slice){b->data ? b->data : "", b->len};
}

/* The contents with a NUL after them, which len does not count. Valid until the buffer next changes. */
const char *buf_string(struct buf *b);
__attribute__((format(printf, 2, 3))) void buf_printf(struct buf *b, const char *format, ...);

#endif
