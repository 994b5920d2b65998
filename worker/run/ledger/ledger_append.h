/* worker/run/ledger/ledger_append.h: one transaction that extends the ledger and stores a checkpoint of it.
 */
#ifndef WORKER_RUN_LEDGER_LEDGER_APPEND_H
#define WORKER_RUN_LEDGER_LEDGER_APPEND_H

#include "pg/write/ledger.h"

struct round_plan {
    struct slice origin;         /* Absent if it is not known yet. */
    struct head held, published; /* What the ledger of that origin is known to have been. */
    const struct signer *signer; /* May be NULL. */
    bool replace_signature;      /* Sign a head that another key has signed, too. */
};

enum round_result {
    ROUND_DONE,
    ROUND_PARTIAL,    /* More seals are waiting. */
    ROUND_NEW_ORIGIN, /* The plan is for another origin; nothing was done. */
};

struct round {
    enum round_result result;
    struct slice origin;
    struct head head;
    struct slice note; /* The latest checkpoint, which is of `head`. Absent for an empty ledger. */
    bool stored;       /* This round made it. */
    /* A head that the ledger does not extend, or size 0. The note is then unsigned and must stay private. */
    struct head diverged;
    uint64_t unvouched; /* Leaves that were signed with only the database's word for their past. */
};

/* The texts of *out are in `arena`. */
MUST_CHECK bool round_run(struct db *db, const struct round_plan *plan, struct arena *arena,
                          struct round *out, struct error *err);

#endif
