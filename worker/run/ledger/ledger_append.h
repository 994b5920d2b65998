/* worker/run/ledger/ledger_append.h: one transaction that extends the ledger and stores a checkpoint of it.
 */
#ifndef WORKER_RUN_LEDGER_LEDGER_APPEND_H
#define WORKER_RUN_LEDGER_LEDGER_APPEND_H

#include "pg/write/ledger.h"
#include "worker/run/ledger/known_head.h"

struct round_plan {
    struct slice origin;           /* The one that the topic was read for. Empty at first. */
    const struct signer *signer;   /* May be NULL. */
    const struct known_head *held; /* What this worker last accepted. */
    bool has_signed;               /* It has seen its key's signature under that origin. */
    /* The topic's checkpoints: all of them, and those that the signer has signed. */
    const struct published *published, *published_own;
    struct slice replicated; /* A note that synchronous standbys are known to have. */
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
    struct slice note;     /* The latest checkpoint, which is of `head`. Absent for an empty ledger. */
    int64_t checkpoint;    /* Its checkpoint.id. */
    bool stored;           /* This round made it. */
    bool own;              /* The plan's signer has signed it. */
    struct slice cosigned; /* The checkpoint before it, if this round replaced one that has cosignatures. */
    /* With either of these two, the note must stay private, and is not signed if this round made it. */
    struct head diverged; /* A head that the ledger does not extend, or size 0. */
    bool origin_refused;  /* The audit had another origin, and the signer's key has not moved it. */
    uint64_t unvouched;   /* Leaves that were signed with only the database's word for their past. */
};

/* The texts of *out are in `arena`. */
MUST_CHECK bool round_run(struct db *db, const struct round_plan *plan, struct arena *arena,
                          struct round *out, struct error *err);

#endif
