#include "pg/client/row.h"

#include "pg/client/wire.h"

bool row_is_null(const struct row *r)
{
    return PQgetisnull(r->result, r->index, r->column);
}

struct slice row_bytes(struct row *r)
{
    struct slice value = {0};
    if (!row_is_null(r)) {
        value.ptr = PQgetvalue(r->result, r->index, r->column);
        value.len = (size_t)PQgetlength(r->result, r->index, r->column);
    }
    r->column++;
    return value;
}

static int64_t integer_of(struct slice bytes)
{
    uint64_t value = bytes.len && (bytes.ptr[0] & 0x80) ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.len; i++)
        value = value << 8 | (unsigned char)bytes.ptr[i];
    return (int64_t)value;
}

int64_t row_int(struct row *r)
{
    return integer_of(row_bytes(r));
}

bool row_bool(struct row *r)
{
    return row_int(r) != 0;
}

int64_t row_instant(struct row *r)
{
    bool null = row_is_null(r);
    int64_t us = row_int(r);
    return null ? INSTANT_NONE : instant_or_none(us / 1000 - (us % 1000 < 0) + WIRE_EPOCH_MS);
}

bool row_hash(struct row *r, struct hash *h)
{
    struct slice bytes = row_bytes(r);
    *h = (struct hash){{0}};
    if (bytes.len == HASH_SIZE)
        memcpy(h, bytes.ptr, HASH_SIZE);
    return bytes.len == HASH_SIZE;
}

struct slices row_texts(struct row *r, struct arena *arena)
{
    /* The number of dimensions, a flag and the type; a size and a lower bound for each; then the fields. */
    struct slice array = row_bytes(r);
    size_t header = array.len >= 20 ? 12 + 8 * (size_t)(uint32_t)wire_read32(array.ptr) : SIZE_MAX;
    if (header > array.len)
        return (struct slices){0};
    struct slice fields = slice_from(array, header), value;
    size_t count = 0;
    for (struct slice rest = fields; wire_take(&rest, &value);)
        count++;
    struct slice *items = arena_alloc(arena, count, sizeof *items);
    for (size_t i = 0; wire_take(&fields, &value); i++)
        items[i] = value.ptr ? value : SLICE("");
    return (struct slices){items, count};
}

const int64_t *row_ints(struct row *r, struct arena *arena, size_t *count)
{
    struct slices fields = row_texts(r, arena);
    int64_t *values = arena_alloc(arena, fields.count, sizeof *values);
    for (size_t i = 0; i < fields.count; i++)
        values[i] = integer_of(fields.items[i]);
    *count = fields.count;
    return values;
}
