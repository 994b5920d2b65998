#include "core/canon.h"

#include <inttypes.h>

#include "core/instant.h"
#include "core/text.h"

/* Appends the first character of `text`, which is not plain ASCII, and returns its width. */
static size_t add_special(struct buf *out, struct slice text)
{
    static const char short_form[0x60] = {
        ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['"'] = '"', ['\\'] = '\\'};
    uint32_t point;
    size_t width = text_decode(text, &point);
    if (width == 0) {
        buf_text(out, "\xef\xbf\xbd");
        return 1;
    }
    if (point < sizeof short_form && short_form[point])
        buf_bytes(out, (char[]){'\\', short_form[point]}, 2);
    else if (point < 0x20 || text_is_surrogate(point))
        buf_printf(out, "\\u%04x", (unsigned)point);
    else
        buf_bytes(out, text.ptr, width);
    return width;
}

void canon_quote(struct buf *out, struct slice text)
{
    buf_char(out, '"');
    while (text.len) {
        size_t plain = (unsigned char)text.ptr[0] < 0x80 ? text_plain_prefix(text) : 0;
        buf_bytes(out, text.ptr, plain);
        text = slice_from(text, plain);
        if (text.len)
            text = slice_from(text, add_special(out, text));
    }
    buf_char(out, '"');
}

void canon_list(struct buf *out, const char *key, struct slices list)
{
    canon_open(out, key, '[');
    for (size_t i = 0; i < list.count; i++)
        canon_text(out, NULL, list.items[i]);
    buf_char(out, ']');
}

void canon_int(struct buf *out, const char *key, int64_t value)
{
    canon_key(out, key);
    buf_printf(out, "%" PRId64, value);
}

void canon_raw(struct buf *out, const char *key, struct slice json)
{
    canon_key(out, key);
    buf_add(out, json);
}

void canon_bool(struct buf *out, const char *key, bool value)
{
    canon_raw(out, key, value ? SLICE("true") : SLICE("false"));
}

void canon_null(struct buf *out, const char *key)
{
    canon_raw(out, key, SLICE("null"));
}

void canon_instant(struct buf *out, const char *key, int64_t instant)
{
    if (instant_or_none(instant) == INSTANT_NONE)
        canon_null(out, key);
    else
        canon_text(out, key, slice_of(instant_text(instant).text));
}
