#include "core/text.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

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

size_t text_plain_prefix_portable(struct slice s)
{
    size_t at = 0;
    for (; at < s.len; at++) {
        unsigned char c = (unsigned char)s.ptr[at];
        if (c < 0x20 || c > 0x7e || c == '"' || c == '\\')
            break;
    }
    return at;
}

#if defined(__SSE2__)
/* A bit for each of 16 bytes that is not plain. Adding 1 moves 0x7f and above below the signed bound. */
static unsigned special_bytes(const char *at)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)at);
    __m128i outside = _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(1)), _mm_set1_epi8(0x21));
    __m128i quote = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"'));
    __m128i backslash = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
    return (unsigned)_mm_movemask_epi8(_mm_or_si128(outside, _mm_or_si128(quote, backslash)));
}

size_t text_plain_prefix(struct slice s)
{
    if (s.len < 16)
        return text_plain_prefix_portable(s);
    size_t last = s.len - 16;
    for (size_t at = 0; at < last; at += 16) {
        unsigned special = special_bytes(s.ptr + at);
        if (special)
            return at + (size_t)__builtin_ctz(special);
    }
    /* The last block overlaps bytes that are known to be plain. */
    return last + (size_t)__builtin_ctz(special_bytes(s.ptr + last) | 1U << 16);
}
#else
size_t text_plain_prefix(struct slice s)
{
    return text_plain_prefix_portable(s);
}
#endif

/* The length of a prefix that is all ASCII: the whole of it, or at most 15 bytes short. */
static size_t ascii_blocks(struct slice s)
{
    size_t at = 0;
    for (; s.len - at >= 16; at += 16) {
        uint64_t words[2];
        memcpy(words, s.ptr + at, sizeof words);
        if ((words[0] | words[1]) & 0x8080808080808080U)
            break;
    }
    return at;
}

bool text_is_utf8(struct slice s)
{
    for (size_t at = 0; at < s.len;) {
        at += ascii_blocks(slice_from(s, at));
        while (at < s.len && (unsigned char)s.ptr[at] < 0x80)
            at++;
        while (at < s.len && (unsigned char)s.ptr[at] >= 0x80) {
            uint32_t point;
            size_t width = text_decode(slice_from(s, at), &point);
            if (width == 0 || text_is_surrogate(point))
                return false;
            at += width;
        }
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
