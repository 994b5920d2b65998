/* pg/admin/prune.h: removes the entries of old sealed sessions, and old rejections (docs/upkeep.md).
 *
 * Each step is a small transaction of its own. A session is marked before it is emptied: from then on workers
 * reject its events and readers ignore its entries, so a run may stop anywhere and the next one finishes. */
#ifndef PG_ADMIN_PRUNE_H
#define PG_ADMIN_PRUNE_H

#include "core/base/arena.h"
#include "pg/client/db.h"
#include "pg/query/scope.h"

/* Sessions to keep, in two lists of one length. An empty tenant stands for any. */
struct legal_holds {
    struct slices tenants, session_ids;
    const struct hash *digest; /* Of their file, or NULL. */
};

struct pruned_session {
    struct slice tenant, session_id;
    int64_t sealed_at, entry_count;
    bool held;
};

struct prune {
    struct db *db;
    struct scope scope;
    int64_t before;
    struct legal_holds holds;
    struct slice operator_name;
    bool dry_run;
    /* Called for each session that is old enough, once it is marked or found to be held. */
    void (*each)(void *context, const struct pruned_session *session);
    void *context;

    /* What was removed and held, or would be. They are right after a failure too. */
    int64_t sessions, entries, rejections, held;
    int64_t run; /* prune.id */
};

MUST_CHECK bool prune(struct prune *p, struct error *err);

/* Within a transaction: the indexes, from 0, of the holds that name no session or rejection. */
MUST_CHECK bool prune_unknown_holds(struct db *db, const struct legal_holds *holds, struct arena *arena,
                                    const int64_t **indexes, size_t *count, struct error *err);

#endif
