/* core/merkle/origin_note.h: a signed note by which a key moves an audit's ledger to a new origin.
 *
 *     loopseal new origin
 *     time <milliseconds since 1970>
 *     audit <name>
 *     <the three lines of a checkpoint, under the new origin>
 *
 * Its second line is no number, so it cannot pass for a checkpoint. */
#ifndef CORE_MERKLE_ORIGIN_NOTE_H
#define CORE_MERKLE_ORIGIN_NOTE_H

#include "core/merkle/checkpoint.h"

struct origin_note {
    struct slice audit, origin;
    int64_t instant;
    struct head head; /* The ledger at that instant. Its size may be 0. */
};

/* Writes the signed note into the empty `out`. */
MUST_CHECK bool origin_note_sign(struct buf *out, const struct origin_note *n, const struct signer *signer,
                                 struct error *err);
/* False unless `bytes` is such a note with a valid signature by `key`. *out borrows from it. */
MUST_CHECK bool origin_note_open(struct slice bytes, const struct verifier *key, struct origin_note *out);

#endif
