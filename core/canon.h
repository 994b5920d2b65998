/* core/canon.h: writes the compact JSON that every hash is taken over, and that loopseal prints.
 *
 * Strings are escaped as ECMAScript's JSON.stringify does. The caller gives keys in the order it needs.
 * Commas place themselves: one goes before a key or value unless the buffer is empty or ends in one of
 * "{[:", a line break or a NUL (the prefix of a leaf). */
#ifndef CORE_CANON_H
#define CORE_CANON_H

#include <stdint.h>

#include "core/buf.h"
#include "core/hash.h"

/* Keys are literals on the hot path, and their lengths and copies cost nothing once these are inlined. */
#define CANON_INLINE static inline __attribute__((always_inline))

/* Starts a member. The key needs no escaping. A NULL key starts an item of an array, or a lone value. */
CANON_INLINE void canon_key(struct buf *out, const char *key)
{
    struct slice name = slice_of(key);
    char *to = buf_reserve(out, name.len + 4);
    int last = out->len ? to[-1] : '\0';
    *to = ',';
    to += last != '{' && last != '[' && last != ':' && last != '\n' && last != '\0';
    if (key) {
        *to++ = '"';
        to = (char *)memcpy(to, name.ptr, name.len) + name.len;
        *to++ = '"';
        *to++ = ':';
    }
    out->len = (size_t)(to - out->data);
}

static inline void canon_comma(struct buf *out)
{
    canon_key(out, NULL);
}

/* `bracket` is '{' or '['. The caller closes it with buf_char. */
static inline void canon_open(struct buf *out, const char *key, char bracket)
{
    canon_key(out, key);
    buf_char(out, bracket);
}

/* Appends a quoted string, with no comma. `text` is WTF-8; a broken byte is written as U+FFFD. */
void canon_quote(struct buf *out, struct slice text);

/* An absent text is null. */
CANON_INLINE void canon_text(struct buf *out, const char *key, struct slice text)
{
    canon_key(out, key);
    if (text.ptr)
        canon_quote(out, text);
    else
        buf_text(out, "null");
}

CANON_INLINE void canon_hash(struct buf *out, const char *key, const struct hash *h)
{
    canon_key(out, key);
    buf_char(out, '"');
    hash_add_hex(out, h);
    buf_char(out, '"');
}

void canon_list(struct buf *out, const char *key, struct slices list);
void canon_int(struct buf *out, const char *key, int64_t value);
void canon_bool(struct buf *out, const char *key, bool value);
void canon_null(struct buf *out, const char *key);
/* A value that is JSON already. */
void canon_raw(struct buf *out, const char *key, struct slice json);
/* An instant (core/instant.h) as ISO 8601 text, or null. */
void canon_instant(struct buf *out, const char *key, int64_t instant);

#endif
