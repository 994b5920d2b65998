/* worker/audit/proof/prove.h: proofs and checkpoints out of an audit, as JSON (docs/auditing.md).
 *
 * Each call runs within the caller's DB_READ transaction, appends one object, and prints nothing. */
#ifndef WORKER_AUDIT_PROOF_PROVE_H
#define WORKER_AUDIT_PROOF_PROVE_H

#include "core/merkle/checkpoint.h"
#include "pg/client/db.h"

enum {
    PROOF_VERSION = 1,
};

struct proof_request {
    struct slice tenant, session_id; /* The caller has checked that it may see the whole tenant. */
    struct slice id;                 /* A record's id, or "rule:<name>". */
    bool with_content;               /* Adds the content and attributes, where they are stored. */
    const struct checkpoint *to;     /* NULL for the latest. */
};

/* Why there is no proof. */
enum proof_obstacle {
    PROOF_NO_OBSTACLE, /* There is one, or the database failed. */
    PROOF_NOT_FOUND,   /* No such session or id. */
    PROOF_NOT_SEALED,  /* The session is open, or the entry is late. */
    PROOF_PRUNED,
    PROOF_PENDING, /* No checkpoint covers the seal yet; a worker takes about a second. */
    PROOF_DAMAGED, /* The stored data would not give a valid proof. */
};

/* An obstacle is ERROR_INPUT. Time is linear in the session, and memory 64 bytes for each entry. */
MUST_CHECK bool prove_entry(struct db *db, const struct proof_request *request, struct buf *out,
                            enum proof_obstacle *obstacle, struct error *err);

/* The latest checkpoint: {"origin", "size", "root" (hex), "signed", "diverged", "note"}. While there is none,
 * size is 0, and root and note are null. */
MUST_CHECK bool prove_checkpoint(struct db *db, struct buf *out, struct error *err);

#endif
