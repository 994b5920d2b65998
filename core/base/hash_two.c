/* core/base/hash_two.c: hash_two, with the SHA instructions of x86 where the processor has them.
 *
 * Each round of SHA-256 waits for the one before, which leaves the processor idle half the time. The rounds
 * of a second message fill that. OpenSSL has no public way to do so. The algorithm is that of FIPS 180-4. */
#include "core/base/hash.h"

static void one_by_one(struct slice a, struct slice b, struct hash out[static 2])
{
    const struct hash both[] = {hash_of(a.ptr, a.len), hash_of(b.ptr, b.len)};
    memcpy(out, both, sizeof both);
}

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>

#define SHA_TARGET __attribute__((target("sha,ssse3")))

enum {
    SHA_BLOCK = 64,
};

static _Alignas(16) const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static bool has_instructions;

__attribute__((constructor)) static void ask_processor(void)
{
    unsigned a, b, c, d;
    has_instructions = __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_SHA;
}

/* A message as whole blocks: its own, and then one or two that hold its end and the padding. */
struct padded {
    const char *own;
    size_t own_blocks, blocks;
    char tail[2 * SHA_BLOCK];
};

/* The working variables, named from the high word to the low. */
struct state {
    __m128i abef, cdgh;
};

static inline void pad(struct padded *p, struct slice message)
{
    size_t rest = message.len % SHA_BLOCK;
    uint64_t bits = __builtin_bswap64((uint64_t)message.len * 8);
    size_t tail_blocks = rest + 1 + sizeof bits > SHA_BLOCK ? 2 : 1;
    p->own = message.ptr;
    p->own_blocks = message.len / SHA_BLOCK;
    p->blocks = p->own_blocks + tail_blocks;
    memset(p->tail, 0, SHA_BLOCK);
    memset(p->tail + SHA_BLOCK, 0, SHA_BLOCK);
    if (rest)
        memcpy(p->tail, message.ptr + message.len - rest, rest);
    p->tail[rest] = (char)0x80;
    memcpy(p->tail + tail_blocks * SHA_BLOCK - sizeof bits, &bits, sizeof bits);
}

static inline const __m128i *block_at(const struct padded *p, size_t index)
{
    return (const __m128i *)(index < p->own_blocks ? p->own + index * SHA_BLOCK
                                                   : p->tail + (index - p->own_blocks) * SHA_BLOCK);
}

/* Rounds 4 * step to 4 * step + 3. `words` holds the last 16 words of the schedule, as a ring. */
SHA_TARGET ALWAYS_INLINE void four_rounds(struct state *s, __m128i words[static 4], const __m128i *block,
                                          size_t step)
{
    __m128i *next = &words[step % 4];
    if (step < 4) {
        const __m128i big_endian = _mm_set_epi32(0x0c0d0e0f, 0x08090a0b, 0x04050607, 0x00010203);
        *next = _mm_shuffle_epi8(_mm_loadu_si128(block + step), big_endian);
    } else {
        __m128i newest = words[(step + 3) % 4];
        __m128i seven_back = _mm_alignr_epi8(newest, words[(step + 2) % 4], 4);
        __m128i partial = _mm_sha256msg1_epu32(*next, words[(step + 1) % 4]);
        *next = _mm_sha256msg2_epu32(_mm_add_epi32(partial, seven_back), newest);
    }
    __m128i sums = _mm_add_epi32(*next, _mm_load_si128((const __m128i *)round_constants + step));
    s->cdgh = _mm_sha256rnds2_epu32(s->cdgh, s->abef, sums);
    s->abef = _mm_sha256rnds2_epu32(s->abef, s->cdgh, _mm_unpackhi_epi64(sums, sums));
}

SHA_TARGET ALWAYS_INLINE struct state added(struct state x, struct state y)
{
    return (struct state){_mm_add_epi32(x.abef, y.abef), _mm_add_epi32(x.cdgh, y.cdgh)};
}

/* Takes the blocks from `from` on alone, and gives the hash. */
SHA_TARGET static void finish(struct state s, const struct padded *p, size_t from, struct hash *out)
{
    for (size_t i = from; i < p->blocks; i++) {
        struct state before = s;
        __m128i words[4];
#pragma GCC unroll 16
        for (size_t step = 0; step < 16; step++)
            four_rounds(&s, words, block_at(p, i), step);
        s = added(s, before);
    }
    const __m128i reversed = _mm_set_epi32(0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f);
    _mm_storeu_si128((__m128i *)out, _mm_shuffle_epi8(_mm_unpackhi_epi64(s.cdgh, s.abef), reversed));
    _mm_storeu_si128((__m128i *)out + 1, _mm_shuffle_epi8(_mm_unpacklo_epi64(s.cdgh, s.abef), reversed));
}

SHA_TARGET static void side_by_side(struct slice a, struct slice b, struct hash out[static 2])
{
    struct padded first, second;
    pad(&first, a);
    pad(&second, b);
    struct state x = {_mm_set_epi32(0x6a09e667, (int)0xbb67ae85, 0x510e527f, (int)0x9b05688c),
                      _mm_set_epi32(0x3c6ef372, (int)0xa54ff53a, 0x1f83d9ab, 0x5be0cd19)};
    struct state y = x;
    size_t common = first.blocks < second.blocks ? first.blocks : second.blocks;
    for (size_t i = 0; i < common; i++) {
        struct state x_before = x, y_before = y;
        __m128i x_words[4], y_words[4];
#pragma GCC unroll 16
        for (size_t step = 0; step < 16; step++) {
            four_rounds(&x, x_words, block_at(&first, i), step);
            four_rounds(&y, y_words, block_at(&second, i), step);
        }
        x = added(x, x_before);
        y = added(y, y_before);
    }
    struct hash both[2];
    finish(x, &first, common, &both[0]);
    finish(y, &second, common, &both[1]);
    memcpy(out, both, sizeof both);
}

void hash_two(struct slice a, struct slice b, struct hash out[static 2])
{
    if (has_instructions)
        side_by_side(a, b, out);
    else
        one_by_one(a, b, out);
}
#else
void hash_two(struct slice a, struct slice b, struct hash out[static 2])
{
    one_by_one(a, b, out);
}
#endif
