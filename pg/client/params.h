/* pg/client/params.h: a statement's parameters, in PostgreSQL's binary form. Zero is an empty list.
 *
 * Each call adds the next $n, with its type, so the SQL needs no casts. Values are copied. */
#ifndef PG_CLIENT_PARAMS_H
#define PG_CLIENT_PARAMS_H

#include <stdint.h>

#include "core/base/buf.h"
#include "core/base/hash.h"

enum {
    PARAMS_MAX = 24,
};

/* The numbers are the types' OIDs. */
enum sql_type {
    SQL_BOOL = 16,
    SQL_BYTEA = 17,
    SQL_BIGINT = 20,
    SQL_INTEGER = 23,
    SQL_TEXT = 25,
    SQL_TIMESTAMPTZ = 1184,
};

struct params {
    int count;
    unsigned types[PARAMS_MAX];
    struct buf fields[PARAMS_MAX]; /* Each as pg/client/wire.h writes a field. */
};

/* An absent slice is NULL. Text must be storable, or the statement fails. */
void params_text(struct params *p, struct slice text);
void params_bytes(struct params *p, struct slice bytes);
void params_hash(struct params *p, const struct hash *h);
void params_int(struct params *p, int64_t value); /* bigint */
void params_bool(struct params *p, bool value);
void params_instant(struct params *p, int64_t instant); /* timestamptz; INSTANT_NONE is NULL. */
void params_texts(struct params *p, struct slices texts);
void params_ints(struct params *p, const int64_t *values, size_t count);

/* Adds an array, and returns the buffer to which the caller appends exactly `count` fields of the type with
 * the functions of pg/client/wire.h. Several may be filled side by side. */
struct buf *params_array(struct params *p, enum sql_type type, size_t count);
/* Adds such an array for each type, and returns the first of their buffers, which follow each other. */
struct buf *params_arrays(struct params *p, const enum sql_type *types, size_t columns, size_t count);

/* For a list that is not going to be used. */
void params_free(struct params *p);

#endif
