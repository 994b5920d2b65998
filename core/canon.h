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

static inline void canon_comma(struct buf *out)
{
    if (out->len == 0)
        return;
    char last = out->data[out->len - 1];
    if (last != '{' && last != '[' && last != ':' && last != '\n' && last != '\0')
        buf_char(out, ',');
}

/* Starts a member. The key needs no escaping. A NULL key starts an item of an array, or a lone value. */
static inline void canon_key(struct buf *out, const char *key)
{
    canon_comma(out);
    if (key) {
        buf_char(out, '"');
        buf_text(out, key);
        buf_text(out, "\":");
    }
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
static inline void canon_text(struct buf *out, const char *key, struct slice text)
{
    canon_key(out, key);
    if (text.ptr)
        canon_quote(out, text);
    else
        buf_text(out, "null");
}

static inline void canon_hash(struct buf *out, const char *key, const struct hash *h)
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
