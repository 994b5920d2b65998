/* pg/client/row.h: reads the columns of a binary result from left to right. Slices point into the result.
 *
 * Stored data may have been tampered with, so no value can cause more than a wrong answer here. */
#ifndef PG_CLIENT_ROW_H
#define PG_CLIENT_ROW_H

#include <libpq-fe.h>
#include <stdint.h>

#include "core/base/arena.h"
#include "core/base/hash.h"

struct row {
    const PGresult *result;
    int index;
    int column; /* The next to be read. */
};

/* True if the next column is NULL. Does not move on. */
bool row_is_null(const struct row *r);

/* Text or bytea. NULL is absent. */
struct slice row_bytes(struct row *r);
/* smallint, integer or bigint. NULL is 0. */
int64_t row_int(struct row *r);
bool row_bool(struct row *r);
/* timestamptz. NULL is INSTANT_NONE. */
int64_t row_instant(struct row *r);
/* False, with zeros in *h, for NULL or any length but 32. */
bool row_hash(struct row *r, struct hash *h);
/* text[], with the list in `arena`. NULL is an empty list. */
struct slices row_texts(struct row *r, struct arena *arena);
/* bigint[], likewise. */
const int64_t *row_ints(struct row *r, struct arena *arena, size_t *count);

#endif
