/* worker/audit/verify/verify.h: works out again all that an audit has stored, and reports where that differs.
 *
 * It runs within the caller's DB_READ transaction and prints nothing. It holds one session at a time, without
 * its prose. A difference is no failure: a call fails only if the database does. */
#ifndef WORKER_AUDIT_VERIFY_VERIFY_H
#define WORKER_AUDIT_VERIFY_VERIFY_H

#include "core/merkle/checkpoint.h"
#include "pg/admin/audit.h"

enum remark_kind {
    REMARK_DIFFERENCE,
    REMARK_PRUNED,
    REMARK_REDACTED,
    REMARK_WITHHELD, /* Some of a session's records have content and some, though not redacted, have none. */
    REMARK_GAP,      /* The session was open across an accepted gap in the topic. */
};

struct remark {
    enum remark_kind kind;
    struct slice tenant, session_id; /* Absent if it is about no one session. */
    uint32_t position;               /* Or 0. */
    struct slice id;     /* Of the record or rule at that position, if the subject is its entry. */
    const char *subject; /* "entry", "advisory", "seal", "session", "ledger" or "checkpoint". */
    const char *field;   /* Or NULL. */
    const char *message; /* One line, without prose. */
};

struct verify_plan {
    int64_t session; /* A session.id, or 0 for the whole audit. */
    struct trust trust;
    /* How long to wait for the witnesses of a new checkpoint. Waiting replaces the caller's transaction. */
    int64_t wait_ms;
    const struct checkpoint *kept; /* Checkpoints that the ledger must extend. */
    size_t kept_count;
    void (*remark)(void *context, const struct remark *);
    void (*progress)(void *context, uint64_t entries); /* May be NULL. */
    void *context;
};

struct verify_totals {
    uint64_t differences;
    uint64_t sessions, entries, advisories, seals;
    uint64_t pruned, redacted; /* Sessions. */
    uint64_t withheld;         /* Records that have no content, and no redaction to account for that. */
    uint64_t pending;          /* Seals that wait for the ledger. */
    uint64_t late,
        unsealed; /* Entries that no seal covers: after their session's, and in sessions without one. */
    uint64_t
        trusted_fingerprints; /* Records whose part in loops could not be worked out, for lack of prose. */
    uint64_t gaps;            /* Sessions. */
    uint64_t ledger_size;
    uint64_t signed_size;    /* The leaves under a signature by one of the keys. */
    uint64_t witnessed_size; /* The leaves that a quorum of the witnesses has cosigned. */
};

MUST_CHECK bool verify_stored(struct db *db, const struct audit *audit, const struct verify_plan *plan,
                              struct verify_totals *totals, struct error *err);

/* These append the members of the public JSON objects. The caller writes the braces. */
void remark_members(struct buf *out, const struct remark *r);
void verify_totals_members(struct buf *out, const struct verify_totals *t, const struct trust *trust);

/* Verifies one session (a session.id) and its seal's place under the latest checkpoint, with no keys. Appends
 * an object with "remarks", the first 100, and then verify_totals_members, of which "ok" is the verdict. */
MUST_CHECK bool verify_session_json(struct db *db, const struct audit *audit, int64_t session,
                                    struct buf *out, struct error *err);

#endif
