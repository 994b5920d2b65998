#include "core/base/buf.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void buf_free(struct buf *b)
{
    free(b->data);
    *b = (struct buf){0};
}

void buf_grow(struct buf *b, size_t more)
{
    b->data = mem_grow(b->data, &b->capacity, b->len + more + 64, 1);
}

const char *buf_string(struct buf *b)
{
    *buf_reserve(b, 1) = '\0';
    return b->data;
}

void buf_printf(struct buf *b, const char *format, ...)
{
    for (size_t room = 128;;) {
        va_list args;
        va_start(args, format);
        int len = vsnprintf(buf_reserve(b, room), room, format, args);
        va_end(args);
        assert(len >= 0);
        if ((size_t)len < room) {
            b->len += (size_t)len;
            return;
        }
        room = (size_t)len + 1;
    }
}
