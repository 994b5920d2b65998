#include "core/base/text.h"

#include "core/base/byte_scan.h"

size_t text_decode(struct slice s, uint32_t *point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)s.ptr;
    *point = at[0];
    if (at[0] < 0x80)
        return 1;
    size_t width = at[0] < 0xc0 ? 0 : at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : at[0] < 0xf8 ? 4 : 0;
    if (width == 0 || width > s.len)
        return 0;
    uint32_t value = at[0] & (0x7fU >> width);
    for (size_t i = 1; i < width; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (at[i] & 0x3fU);
    }
    if (value < smallest[width] || value > 0x10ffff)
        return 0;
    *point = value;
    return width;
}

size_t text_encode(uint32_t point, char out[static 4])
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t width = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = width - 1; i > 0; i--, point >>= 6)
        out[i] = (char)(0x80 | (point & 0x3f));
    out[0] = (char)(lead[width] | point);
    return width;
}

static size_t plain_prefix_bytewise(struct slice s)
{
    size_t at = 0;
    while (at < s.len && byte_is_plain(s.ptr[at]))
        at++;
    return at;
}

size_t text_plain_prefix(struct slice s)
{
    if (s.len < BLOCK_SIZE)
        return plain_prefix_bytewise(s);
    size_t last = s.len - BLOCK_SIZE;
    for (size_t at = 0; at < last; at += BLOCK_SIZE) {
        unsigned special = block_special(s.ptr + at);
        if (special)
            return at + (size_t)__builtin_ctz(special);
    }
    /* The last block overlaps bytes that are known to be plain. */
    return last + (size_t)__builtin_ctz(block_special(s.ptr + last) | 1U << BLOCK_SIZE);
}

/* The place of the first byte from `at` on that is not ASCII, or s.len. */
static size_t next_high(struct slice s, size_t at)
{
    for (; s.len - at >= BLOCK_SIZE; at += BLOCK_SIZE) {
        unsigned high = block_high(s.ptr + at);
        if (high)
            return at + (size_t)__builtin_ctz(high);
    }
    if (s.len >= BLOCK_SIZE) {
        size_t left = s.len - at;
        unsigned high = block_high(s.ptr + s.len - BLOCK_SIZE) >> (BLOCK_SIZE - left);
        return at + (size_t)__builtin_ctz(high | 1U << left);
    }
    while (at < s.len && (unsigned char)s.ptr[at] < 0x80)
        at++;
    return at;
}

bool text_is_utf8(struct slice s)
{
    for (size_t at = 0; (at = next_high(s, at)) < s.len;) {
        do {
            uint32_t point;
            size_t width = text_decode(slice_from(s, at), &point);
            if (width == 0 || text_is_surrogate(point))
                return false;
            at += width;
        } while (at < s.len && (unsigned char)s.ptr[at] >= 0x80);
    }
    return true;
}

bool text_is_storable(struct slice s)
{
    return s.len == 0 || (!memchr(s.ptr, 0, s.len) && text_is_utf8(s));
}

void text_add_storable(struct buf *out, struct slice s)
{
    while (s.len) {
        uint32_t point;
        size_t width = text_decode(s, &point);
        if (width == 0 || point == 0 || text_is_surrogate(point))
            buf_text(out, "\xef\xbf\xbd");
        else
            buf_bytes(out, s.ptr, width);
        s = slice_from(s, width ? width : 1);
    }
}

static bool acts_on_a_terminal(uint32_t point)
{
    return point < 0x20 || (point >= 0x7f && point <= 0x9f) || point == 0x61c || point == 0x200e ||
           point == 0x200f || (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069) ||
           text_is_surrogate(point);
}

/* Appends the visible form of the first character, and returns what follows it. */
static struct slice add_visible_character(struct buf *out, struct slice s)
{
    uint32_t point;
    size_t width = text_decode(s, &point);
    if (width > 0 && !acts_on_a_terminal(point))
        buf_bytes(out, s.ptr, width);
    else if (width > 1)
        buf_printf(out, "\\u%04x", (unsigned)point);
    else if (point == '\n' || point == '\t' || point == '\r')
        buf_text(out, point == '\n' ? "\\n" : point == '\t' ? "\\t" : "\\r");
    else
        buf_printf(out, "\\x%02x", (unsigned)point);
    return slice_from(s, width ? width : 1);
}

void text_add_visible(struct buf *out, struct slice s)
{
    while (s.len)
        s = add_visible_character(out, s);
}

struct quoted text_quote(struct slice s)
{
    struct quoted quoted;
    SCOPED_BUF(text);
    buf_char(&text, '"');
    while (s.len && text.len < sizeof quoted.text - 16)
        s = add_visible_character(&text, s);
    buf_text(&text, s.len ? "…\"" : "\"");
    memcpy(quoted.text, buf_string(&text), text.len + 1);
    return quoted;
}

bool text_to_int(struct slice s, int64_t *value)
{
    bool negative = slice_starts(s, SLICE("-"));
    s = slice_from(s, negative);
    int64_t sum = 0;
    for (size_t i = 0; i < s.len; i++) {
        int digit = s.ptr[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, negative ? -digit : digit, &sum))
            return false;
    }
    *value = sum;
    return s.len > 0;
}
