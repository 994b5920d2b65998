/* pg/client/wire.h: fields in PostgreSQL's binary form, as COPY rows, arrays and parameters hold them: a
 * 32-bit length, or -1 for NULL, then the value. */
#ifndef PG_CLIENT_WIRE_H
#define PG_CLIENT_WIRE_H

#include <assert.h>
#include <endian.h>
#include <stdint.h>

#include "core/base/buf.h"
#include "core/base/hash.h"
#include "core/base/instant.h"
#include "pg/client/params.h"

#define WIRE_EPOCH_MS INT64_C(946684800000) /* PostgreSQL counts microseconds from the year 2000. */

static inline void wire_raw16(struct buf *out, int value)
{
    buf_bytes(out, &(uint16_t){htobe16((uint16_t)value)}, 2);
}

ALWAYS_INLINE void wire_raw32(struct buf *out, int64_t value)
{
    buf_bytes(out, &(uint32_t){htobe32((uint32_t)value)}, 4);
}

static inline int32_t wire_read32(const char *at)
{
    return (int32_t)be32toh(slice_load32(at));
}

ALWAYS_INLINE void wire_null(struct buf *out)
{
    wire_raw32(out, -1);
}

/* Text or bytea. An absent slice is NULL. */
ALWAYS_INLINE void wire_bytes(struct buf *out, struct slice bytes)
{
    size_t len = bytes.ptr ? bytes.len : 0;
    assert(len <= INT32_MAX);
    char *to = buf_reserve(out, 4 + len);
    out->len += 4 + len;
    memcpy(to, &(uint32_t){htobe32(bytes.ptr ? (uint32_t)len : UINT32_MAX)}, 4);
    slice_put(to + 4, (struct slice){bytes.ptr, len});
}

/* NULL is NULL. */
ALWAYS_INLINE void wire_hash(struct buf *out, const struct hash *h)
{
    wire_bytes(out, (struct slice){(const char *)h, h ? HASH_SIZE : 0});
}

ALWAYS_INLINE void wire_bool(struct buf *out, bool value)
{
    wire_bytes(out, (struct slice){&(char){(char)value}, 1});
}

ALWAYS_INLINE void wire_smallint(struct buf *out, int value)
{
    wire_bytes(out, (struct slice){(const char *)&(uint16_t){htobe16((uint16_t)value)}, 2});
}

ALWAYS_INLINE void wire_integer(struct buf *out, int64_t value)
{
    wire_bytes(out, (struct slice){(const char *)&(uint32_t){htobe32((uint32_t)value)}, 4});
}

ALWAYS_INLINE void wire_bigint(struct buf *out, int64_t value)
{
    wire_bytes(out, (struct slice){(const char *)&(uint64_t){htobe64((uint64_t)value)}, 8});
}

static inline void wire_instant(struct buf *out, int64_t instant)
{
    if (instant_or_none(instant) == INSTANT_NONE)
        wire_null(out);
    else
        wire_bigint(out, (instant - WIRE_EPOCH_MS) * 1000);
}

/* Sets the length of the field that starts at `field` to cover the rest of the buffer. */
static inline void wire_close(struct buf *out, size_t field)
{
    assert(out->len - field <= INT32_MAX);
    memcpy(out->data + field, &(uint32_t){htobe32((uint32_t)(out->len - field - 4))}, 4);
}

/* Starts an array of one dimension. Append `count` fields, then pass the result to wire_close. */
static inline size_t wire_array(struct buf *out, unsigned item_oid, size_t count)
{
    assert(count <= INT32_MAX);
    size_t field = out->len;
    const uint32_t header[] = {0, htobe32(1), 0, htobe32(item_oid), htobe32((uint32_t)count), htobe32(1)};
    buf_bytes(out, header, sizeof header);
    return field;
}

static inline void wire_texts(struct buf *out, struct slices texts)
{
    size_t field = wire_array(out, SQL_TEXT, texts.count);
    for (size_t i = 0; i < texts.count; i++)
        wire_bytes(out, texts.items[i]);
    wire_close(out, field);
}

/* Takes the first field off *fields. False, and *fields as it was, if there is no whole one. */
static inline bool wire_take(struct slice *fields, struct slice *value)
{
    int32_t len = fields->len >= 4 ? wire_read32(fields->ptr) : 0;
    size_t size = len < 0 ? 0 : (size_t)len;
    if (fields->len < 4 || size > fields->len - 4)
        return false;
    *value = (struct slice){len < 0 ? NULL : fields->ptr + 4, size};
    *fields = slice_from(*fields, 4 + size);
    return true;
}

#endif
