#include "pg/client/params.h"

#include <assert.h>

#include "pg/client/wire.h"

static struct buf *next(struct params *p, unsigned type)
{
    assert(p->count < PARAMS_MAX);
    p->types[p->count] = type;
    return &p->fields[p->count++];
}

void params_text(struct params *p, struct slice text)
{
    wire_bytes(next(p, SQL_TEXT), text);
}

void params_bytes(struct params *p, struct slice bytes)
{
    wire_bytes(next(p, SQL_BYTEA), bytes);
}

void params_hash(struct params *p, const struct hash *h)
{
    wire_hash(next(p, SQL_BYTEA), h);
}

void params_int(struct params *p, int64_t value)
{
    wire_bigint(next(p, SQL_BIGINT), value);
}

void params_bool(struct params *p, bool value)
{
    wire_bool(next(p, SQL_BOOL), value);
}

void params_instant(struct params *p, int64_t instant)
{
    wire_instant(next(p, SQL_TIMESTAMPTZ), instant);
}

static unsigned array_oid(enum sql_type type)
{
    switch (type) {
    case SQL_BOOL:
        return 1000;
    case SQL_BYTEA:
        return 1001;
    case SQL_BIGINT:
        return 1016;
    case SQL_INTEGER:
        return 1007;
    case SQL_TEXT:
        return 1009;
    case SQL_TIMESTAMPTZ:
        return 1185;
    }
    abort();
}

/* The field is never closed: a parameter's length is taken from its buffer. */
struct buf *params_array(struct params *p, enum sql_type type, size_t count)
{
    struct buf *field = next(p, array_oid(type));
    wire_array(field, type, count);
    return field;
}

struct buf *params_arrays(struct params *p, const enum sql_type *types, size_t columns, size_t count)
{
    struct buf *first = &p->fields[p->count];
    for (size_t i = 0; i < columns; i++)
        params_array(p, types[i], count);
    return first;
}

void params_texts(struct params *p, struct slices texts)
{
    struct buf *array = params_array(p, SQL_TEXT, texts.count);
    for (size_t i = 0; i < texts.count; i++)
        wire_bytes(array, texts.items[i]);
}

void params_ints(struct params *p, const int64_t *values, size_t count)
{
    struct buf *array = params_array(p, SQL_BIGINT, count);
    for (size_t i = 0; i < count; i++)
        wire_bigint(array, values[i]);
}

void params_free(struct params *p)
{
    for (int i = 0; i < p->count; i++)
        buf_free(&p->fields[i]);
    p->count = 0;
}
