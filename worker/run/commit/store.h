/* worker/run/commit/store.h: applies batches to an audit, through a cache of its sessions. Not thread-safe.
 */
#ifndef WORKER_RUN_COMMIT_STORE_H
#define WORKER_RUN_COMMIT_STORE_H

#include "core/session/advisory.h"
#include "core/session/policy.h"
#include "pg/client/db.h"
#include "worker/run/health/metrics.h"
#include "worker/run/shared/batch.h"

struct store_options {
    const struct policy *policy;
    const char *topic; /* For rejections. */
    uint64_t seed;     /* That of the batches. */
    size_t cache_bytes;
    bool keep_prose;
    bool publish;
};

struct store;

/* Borrows `db` and what the options point to. */
struct store *store_new(struct db *db, const struct store_options *options);
void store_free(struct store *s); /* Accepts NULL. */

/* Within the caller's transaction, applies and stores *count of the batch's items. It lowers *count, though
 * never to 0, if their sessions are more than one transaction should load. */
MUST_CHECK bool store_apply(struct store *s, const struct batch *b, const struct item_ref *refs,
                            size_t *count, struct commit_stats *stats, struct error *err);
/* Must follow each store_apply, once the transaction has ended. */
void store_settle(struct store *s, bool committed);

/* Changes options.cache_bytes, between transactions. */
void store_resize(struct store *s, size_t cache_bytes);
size_t store_cached_bytes(const struct store *s);
size_t store_cached_sessions(const struct store *s);

#endif
