/* pg/write/ledger.h: the tables `ledger`, `checkpoint` and `divergence`. All within the caller's transaction.
 *
 * Where the ledger lacks a hash that it should have, a call fails with ERROR_INPUT. */
#ifndef PG_WRITE_LEDGER_H
#define PG_WRITE_LEDGER_H

#include "core/base/arena.h"
#include "core/merkle/checkpoint.h"
#include "core/merkle/merkle.h"
#include "pg/client/db.h"

struct ledger_state {
    struct slice origin;
    uint64_t size;
    struct slice note;    /* The latest checkpoint, of whatever origin. Absent if there is none. */
    struct head diverged; /* The largest on record that the ledger of this origin was found not to extend. */
    bool queued;          /* Seals are waiting for it. */
};

/* Its texts are in `arena`. */
MUST_CHECK bool ledger_state(struct db *db, struct arena *arena, struct ledger_state *out, struct error *err);
/* Waits for the right to append, which ends with the transaction. */
MUST_CHECK bool ledger_lock(struct db *db, struct error *err);

/* These read O(log^2 size) rows in one statement. */
MUST_CHECK bool ledger_frontier(struct db *db, uint64_t size, struct frontier *out, struct error *err);
MUST_CHECK bool ledger_path(struct db *db, const struct ranges *plan, struct path *out, struct error *err);
/* Whether the stored hashes prove that `head` extends `old`. Everything extends a head of size 0. */
MUST_CHECK bool ledger_extends(struct db *db, const struct head *head, const struct head *old, bool *extends,
                               struct error *err);

/* Finds the leaf of a session's seal. *index is -1 if it has none. */
MUST_CHECK bool ledger_find(struct db *db, int64_t session, int64_t *index, struct error *err);

/* Under the lock, moves the oldest queued seals to the ledger whose frontier is *f, and advances that.
 * *more says whether it may have left some for another transaction. */
MUST_CHECK bool ledger_append(struct db *db, struct frontier *f, bool *more, struct error *err);
MUST_CHECK bool ledger_add_checkpoint(struct db *db, uint64_t size, struct slice note, struct error *err);
/* Safe to repeat. */
MUST_CHECK bool ledger_add_divergence(struct db *db, struct slice origin, const struct head *head,
                                      struct error *err);

#endif
