#include "core/base/hash.h"

#include <openssl/evp.h>
#include <pthread.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

/* Fetching the algorithm and making a context each cost more than hashing a tree node, so the process has one
 * algorithm and each thread one context. */
static EVP_MD *sha256;
static pthread_key_t context_key;

static void free_context(void *context)
{
    EVP_MD_CTX_free(context);
}

static void fetch_sha256(void)
{
    sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    if (!sha256 || pthread_key_create(&context_key, free_context) != 0)
        abort();
}

struct hash hash_of(const void *bytes, size_t len)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local EVP_MD_CTX *context;
    if (!context && (pthread_once(&once, fetch_sha256) != 0 || !(context = EVP_MD_CTX_new()) ||
                     pthread_setspecific(context_key, context) != 0))
        abort();
    struct hash h;
    if (!EVP_DigestInit_ex2(context, sha256, NULL) || !EVP_DigestUpdate(context, bytes, len) ||
        !EVP_DigestFinal_ex(context, h.bytes, NULL))
        abort();
    return h;
}

bool hash_parse(struct slice hex, struct hash *out)
{
    if (hex.len != HASH_HEX_SIZE)
        return false;
    /* Without branches, so that the compiler vectorises it. */
    uint8_t nibbles[HASH_HEX_SIZE];
    uint8_t bad = 0;
    for (size_t i = 0; i < HASH_HEX_SIZE; i++) {
        uint8_t digit = (uint8_t)(hex.ptr[i] - '0');
        uint8_t letter = (uint8_t)((hex.ptr[i] | 0x20) - 'a');
        bad |= (uint8_t)((digit > 9) & (letter > 5));
        nibbles[i] = digit <= 9 ? digit : (uint8_t)(letter + 10);
    }
    for (size_t i = 0; i < HASH_SIZE; i++)
        out->bytes[i] = (uint8_t)(nibbles[2 * i] << 4 | nibbles[2 * i + 1]);
    return !bad;
}

#if defined(__SSE2__)
static void store_digits(char *out, __m128i nibbles)
{
    __m128i letters = _mm_and_si128(_mm_cmpgt_epi8(nibbles, _mm_set1_epi8(9)), _mm_set1_epi8('a' - '0' - 10));
    _mm_storeu_si128((__m128i *)out, _mm_add_epi8(_mm_add_epi8(nibbles, _mm_set1_epi8('0')), letters));
}

void hash_put_hex(char out[static HASH_HEX_SIZE], const struct hash *h)
{
    for (size_t i = 0; i < HASH_SIZE; i += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(h->bytes + i));
        __m128i high = _mm_and_si128(_mm_srli_epi16(bytes, 4), _mm_set1_epi8(15));
        __m128i low = _mm_and_si128(bytes, _mm_set1_epi8(15));
        store_digits(out + 2 * i, _mm_unpacklo_epi8(high, low));
        store_digits(out + 2 * i + 16, _mm_unpackhi_epi8(high, low));
    }
}
#else
void hash_put_hex(char out[static HASH_HEX_SIZE], const struct hash *h)
{
    for (size_t i = 0; i < HASH_SIZE; i++) {
        out[2 * i] = "0123456789abcdef"[h->bytes[i] >> 4];
        out[2 * i + 1] = "0123456789abcdef"[h->bytes[i] & 15];
    }
}
#endif

void hash_add_hex(struct buf *out, const struct hash *h)
{
    hash_put_hex(buf_reserve(out, HASH_HEX_SIZE), h);
    out->len += HASH_HEX_SIZE;
}

struct hash_hex hash_hex(const struct hash *h)
{
    struct hash_hex hex;
    hash_put_hex(hex.text, h);
    hex.text[HASH_HEX_SIZE] = '\0';
    return hex;
}
