/* core/base/text.h: UTF-8, and showing untrusted text.
 *
 * Prose (content, intent and attribute values) is held as WTF-8: UTF-8 in which a lone surrogate takes the
 * three bytes ED A0..BF xx. Only a JSON escape can bring one in; raw input must pass text_is_utf8. */
#ifndef CORE_BASE_TEXT_H
#define CORE_BASE_TEXT_H

#include <stdint.h>

#include "core/base/buf.h"

static inline bool text_is_surrogate(uint32_t point)
{
    return point >= 0xd800 && point <= 0xdfff;
}

/* Reads one WTF-8 character from the front of a non-empty `s`. Returns its width, or 0 for broken bytes. */
size_t text_decode(struct slice s, uint32_t *point);
/* Writes one character, a surrogate too, and returns its width. */
size_t text_encode(uint32_t point, char out[static 4]);

/* Strict UTF-8, so no surrogates. NUL is allowed. */
bool text_is_utf8(struct slice s);
/* The length of the longest prefix of printable ASCII (0x20 to 0x7e) without '"' or '\\'. Vectorised. */
size_t text_plain_prefix(struct slice s);

/* True for strict UTF-8 without NUL: what a PostgreSQL text column holds. */
bool text_is_storable(struct slice s);
/* Appends `s` with U+FFFD in place of whatever is not storable. */
void text_add_storable(struct buf *out, struct slice s);

/* Appends `s` so that it cannot act on a terminal or forge a line: controls, direction overrides, lone
 * surrogates and broken bytes become \n, \xNN or \uNNNN. */
void text_add_visible(struct buf *out, struct slice s);

/* The visible form of the start of `s`, in double quotes, for an error message: text_quote(s).text lives
 * until the end of the full expression. */
struct quoted {
    char text[104];
};
struct quoted text_quote(struct slice s);

/* Reads a decimal integer with an optional '-', and nothing else. False on overflow. */
bool text_to_int(struct slice s, int64_t *value);

#endif
