/* core/block.h: finds bytes of a kind among 16 at a time, with SSE2 where there is some. Each function reads
 * BLOCK_SIZE bytes, and returns a mask with bit i set for byte i. */
#ifndef CORE_BLOCK_H
#define CORE_BLOCK_H

#include <stdbool.h>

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
static inline unsigned block_special(const char *at)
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
