/* worker/audit/diff/diff_cause.h: why two audits hold different entries for a session (docs/replay.md). */
#ifndef WORKER_AUDIT_DIFF_DIFF_CAUSE_H
#define WORKER_AUDIT_DIFF_DIFF_CAUSE_H

#include "worker/audit/diff/snapshot.h"

enum verdict {
    VERDICT_SAME,
    VERDICT_BEHIND,     /* One audit has only the first entries, or none, and has not read the rest yet. */
    VERDICT_INCOMPLETE, /* One lacks entries that it could not have read. */
    VERDICT_REORDERED,  /* The session is split, and has the same root. */
    VERDICT_DIFFERENT,  /* There is an innocent cause, but the outcome is not the same. */
    VERDICT_MISSING,
    VERDICT_TAMPERED,
};

struct judgement {
    enum verdict verdict;
    int lacking;     /* Which of the two lacks entries, where one does. */
    uint32_t common; /* The length of their common beginning. */
    char why[512];
};

/* One of the items may be NULL, for an audit without the session. Memory is linear in the session. */
MUST_CHECK bool judge_session(const struct snapshot sides[static 2],
                              const struct census_item *const items[static 2], struct judgement *out,
                              struct error *err);

#endif
