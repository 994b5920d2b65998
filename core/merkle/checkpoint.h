/* core/merkle/checkpoint.h: the head of a ledger as text (c2sp.org/tlog-checkpoint). */
#ifndef CORE_MERKLE_CHECKPOINT_H
#define CORE_MERKLE_CHECKPOINT_H

#include "core/base/hash.h"
#include "core/merkle/note.h"

/* A log at one moment. Size 0 stands for "none": no checkpoint is made of an empty ledger. */
struct head {
    uint64_t size;
    struct hash root;
};

static inline bool head_equal(const struct head *a, const struct head *b)
{
    return a->size == b->size && hash_equal(&a->root, &b->root);
}

/* Borrows from what was parsed. */
struct checkpoint {
    struct slice bytes; /* The whole of it. */
    struct slice origin;
    struct head head;
    struct note note;
};

/* Appends the three lines that a signature covers. */
void checkpoint_add(struct buf *out, struct slice origin, const struct head *head);
/* Reads one, signed or not, and ignores extension lines. Checks no signature. */
MUST_CHECK bool checkpoint_parse(struct slice bytes, struct checkpoint *out, struct error *err);

/* What an auditor requires of a checkpoint. Zero requires nothing. */
struct trust {
    struct verifiers keys;      /* One of them must have signed it. */
    struct verifiers witnesses; /* Distinct. `quorum` of them must have cosigned it. */
    size_t quorum;
    struct slice origin; /* Absent for any. */
};

/* Who of those has signed a checkpoint. */
struct signatures {
    const struct verifier *key; /* Or NULL. */
    size_t witnesses;
};

/* Fails only if a signature names a trusted key and is not valid. */
MUST_CHECK bool checkpoint_signatures(const struct checkpoint *c, const struct trust *trust,
                                      struct signatures *out, struct error *err);
/* The same, and fails unless the checkpoint has all that is required. */
MUST_CHECK bool checkpoint_check(const struct checkpoint *c, const struct trust *trust,
                                 struct signatures *out, struct error *err);

#endif
