/* worker/audit/proof/proof_check.h: checks a proof against nothing but itself and some keys
 * (docs/auditing.md).
 */
#ifndef WORKER_AUDIT_PROOF_PROOF_CHECK_H
#define WORKER_AUDIT_PROOF_PROOF_CHECK_H

#include "core/base/arena.h"
#include "core/merkle/checkpoint.h"

enum {
    PROOF_MAX_BYTES = 128 * 1024 * 1024, /* Escaping can make an event six times as long. */
};

/* What a proof shows. */
struct proven {
    struct slice tenant, session_id, id;
    int64_t position, ledger_index;
    bool with_content;
    struct checkpoint checkpoint;
    const struct verifier *signer; /* NULL if there were no keys. */
};

enum proof_verdict {
    PROOF_HOLDS,
    PROOF_FAILS,
    PROOF_UNREADABLE, /* It is not a JSON object. */
};

/* Every member must be known and must check. With any keys, one of them must have signed the checkpoint.
 * Unless it holds, *err says why not. The texts of *out are in `arena`. */
enum proof_verdict proof_check(struct slice json, struct verifiers keys, struct arena *arena,
                               struct proven *out, struct error *err);

#endif
