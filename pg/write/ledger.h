/* pg/write/ledger.h: the tables of the ledger, its checkpoints and its origin. All within the caller's
 * transaction.
 *
 * Where the ledger lacks a hash that it should have, a call fails with ERROR_INPUT. */
#ifndef PG_WRITE_LEDGER_H
#define PG_WRITE_LEDGER_H

#include "core/base/arena.h"
#include "core/merkle/checkpoint.h"
#include "core/merkle/merkle.h"
#include "pg/client/db.h"

/* The note of `checkpoint c`, followed by its cosignatures. */
#define COSIGNED_NOTE                                                                                        \
    "c.note || coalesce((SELECT string_agg(line, '' ORDER BY witness) FROM cosignature WHERE checkpoint = c.id), '')"

struct ledger_state {
    struct slice origin;
    struct slice origin_note; /* Or absent. */
    uint64_t size;
    struct slice note;  /* The latest checkpoint, of whatever origin, with its cosignatures. Or absent. */
    int64_t checkpoint; /* Its checkpoint.id. */
    bool cosigned;
    struct head diverged; /* The largest on record that the ledger of this origin was found not to extend. */
    bool queued;          /* Seals are waiting for it. */
};

/* Its texts are in `arena`. */
MUST_CHECK bool ledger_state(struct db *db, struct arena *arena, struct ledger_state *out, struct error *err);
/* The latest checkpoint that has a signature, or absent. Reads all those after it. */
MUST_CHECK bool ledger_last_signed(struct db *db, struct arena *arena, struct slice *note, struct error *err);
/* Of the last few checkpoints of the present origin with at least `size` leaves, the latest of those with the
 * most cosignatures. If there are none, the latest that is large enough, of whatever origin. Or absent. */
MUST_CHECK bool ledger_best_checkpoint(struct db *db, uint64_t size, struct arena *arena, struct slice *note,
                                       struct error *err);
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
MUST_CHECK bool ledger_add_checkpoint(struct db *db, uint64_t size, struct slice note, int64_t *id,
                                      struct error *err);
/* Under the lock. `note` may be absent. */
MUST_CHECK bool ledger_set_origin(struct db *db, struct slice origin, struct slice note, struct error *err);

/* These two are safe to repeat. A cosignature is dropped if the row no longer has the text that it signs. */
MUST_CHECK bool ledger_add_cosignature(struct db *db, int64_t checkpoint, struct slice text,
                                       const struct verifier *witness, struct slice line, struct error *err);
MUST_CHECK bool ledger_add_divergence(struct db *db, struct slice origin, const struct head *head,
                                      struct error *err);

#endif
