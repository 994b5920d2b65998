/* core/base/byte_scan.h: finds bytes of a kind among 16 at a time, with SSE2 where there is some. A function
 * that takes a pointer reads BLOCK_SIZE bytes, and returns a mask with bit i set for byte i. */
#ifndef CORE_BASE_BYTE_SCAN_H
#define CORE_BASE_BYTE_SCAN_H

#include <stdint.h>

#include "core/base/slice.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

enum {
    BLOCK_SIZE = 16,
};

/* Printable ASCII without '"' and '\\'. */
static inline bool byte_is_plain(char c)
{
    return (unsigned char)c >= 0x20 && (unsigned char)c <= 0x7e && c != '"' && c != '\\';
}

static inline unsigned block_special_portable(const char *at)
{
    unsigned mask = 0;
    for (int i = 0; i < BLOCK_SIZE; i++)
        mask |= (unsigned)!byte_is_plain(at[i]) << i;
    return mask;
}

/* The bytes that are not plain. */
ALWAYS_INLINE unsigned block_special(const char *at)
{
#if defined(__SSE2__)
    /* Adding 1 moves 0x7f and all above it below the signed bound. */
    __m128i bytes = _mm_loadu_si128((const __m128i *)at);
    __m128i outside = _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(1)), _mm_set1_epi8(0x21));
    __m128i quote = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"'));
    __m128i backslash = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
    return (unsigned)_mm_movemask_epi8(_mm_or_si128(outside, _mm_or_si128(quote, backslash)));
#else
    return block_special_portable(at);
#endif
}

/* The same for 8 bytes in a word, but it says only whether there is one: that byte sets a high bit. */
ALWAYS_INLINE bool word_has_special(uint64_t word)
{
    const uint64_t each = UINT64_MAX / 0xff;
    return (word | (word + each) | (word - each * 0x20) | ((word ^ each * '"') - each) |
            ((word ^ each * '\\') - each)) &
           each * 0x80;
}

/* Whether every byte is plain. For short texts, which it reads to the end, in pieces that overlap. */
ALWAYS_INLINE bool block_all_plain(struct slice s)
{
    if (s.len >= BLOCK_SIZE) {
        unsigned special = block_special(s.ptr + s.len - BLOCK_SIZE);
        for (size_t at = 0; at < s.len - BLOCK_SIZE; at += BLOCK_SIZE)
            special |= block_special(s.ptr + at);
        return !special;
    }
    if (s.len >= 8)
        return !word_has_special(slice_load64(s.ptr)) && !word_has_special(slice_load64(s.ptr + s.len - 8));
    if (s.len >= 4)
        return !word_has_special((uint64_t)slice_load32(s.ptr) << 32 | slice_load32(s.ptr + s.len - 4));
    return s.len == 0 ||
           (byte_is_plain(s.ptr[0]) && byte_is_plain(s.ptr[s.len / 2]) && byte_is_plain(s.ptr[s.len - 1]));
}

/* The bytes that are not ASCII. */
static inline unsigned block_high(const char *at)
{
#if defined(__SSE2__)
    return (unsigned)_mm_movemask_epi8(_mm_loadu_si128((const __m128i *)at));
#else
    unsigned mask = 0;
    for (int i = 0; i < BLOCK_SIZE; i++)
        mask |= (unsigned)((unsigned char)at[i] >> 7) << i;
    return mask;
#endif
}

#endif
