/* pg/query/diff_query.h: an audit's sessions in order of name, and what it has read, for comparing it with
 * another. All within the caller's DB_READ transaction. */
#ifndef PG_QUERY_DIFF_QUERY_H
#define PG_QUERY_DIFF_QUERY_H

#include "pg/tables/advisory_row.h"
#include "pg/tables/session.h"

struct census_item {
    struct session_row row;
    struct seal seal;       /* v is 0 if it has none. */
    struct hash advisories; /* Of the position and decision_hash of each; zeros for none. */
};

/* Zero is before the first session. */
struct census {
    PGresult *page;
    int next;
    struct census_item item; /* Valid until the next step. */
    bool done;
};

/* Moves to the next session that has entries, or sets `done`. */
MUST_CHECK bool census_step(struct db *db, struct census *c, struct error *err);
void census_free(struct census *c);

/* Offsets that an audit went on without: [from, until) of a partition. */
struct census_gap {
    int32_t partition;
    int64_t from, until;
};

MUST_CHECK bool census_gaps(struct db *db, struct arena *arena, const struct census_gap **gaps, size_t *count,
                            struct error *err);

#endif
