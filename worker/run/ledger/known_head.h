/* worker/run/ledger/known_head.h: what is known of a ledger from outside the database. */
#ifndef WORKER_RUN_LEDGER_KNOWN_HEAD_H
#define WORKER_RUN_LEDGER_KNOWN_HEAD_H

#include "core/merkle/checkpoint.h"

struct known_head {
    struct buf origin; /* Empty if nothing is known. */
    struct head head;
    int64_t instant; /* When the ledger had that head. */
};

static inline void known_head_set(struct known_head *k, struct slice origin, const struct head *head,
                                  int64_t instant)
{
    k->origin.len = 0;
    buf_add(&k->origin, origin);
    k->head = *head;
    k->instant = instant;
}

/* What some of the checkpoints on the topic say. */
struct published {
    struct head largest;      /* Of the origin that is being followed. */
    struct known_head latest; /* Of the audit, under whatever origin. */
    int32_t partition;        /* Of the latest. */
};

#endif
