/* core/base/hash.h: SHA-256 values and their hex form. */
#ifndef CORE_BASE_HASH_H
#define CORE_BASE_HASH_H

#include <stdint.h>

#include "core/base/buf.h"
#include "core/base/error.h"

enum {
    HASH_SIZE = 32,
    HASH_HEX_SIZE = 64,
};

struct hash {
    uint8_t bytes[HASH_SIZE];
};

/* Thread-safe. Aborts if memory runs out or OpenSSL has no SHA-256. */
struct hash hash_of(const void *bytes, size_t len);

static inline bool hash_equal(const struct hash *a, const struct hash *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static inline bool hash_is_zero(const struct hash *h)
{
    return hash_equal(h, &(const struct hash){{0}});
}

/* Reads exactly 64 hex digits, in either case. */
MUST_CHECK bool hash_parse(struct slice hex, struct hash *out);
/* These write 64 lower-case hex digits. */
void hash_put_hex(char out[static HASH_HEX_SIZE], const struct hash *h);
void hash_add_hex(struct buf *out, const struct hash *h);

/* The same as a string: hash_hex(h).text lives until the end of the full expression. */
struct hash_hex {
    char text[HASH_HEX_SIZE + 1];
};
struct hash_hex hash_hex(const struct hash *h);

#endif
