/* worker/run/commit/session_cache.h: the sessions that no transaction is using, under one limit for all
 * committers, least recently used out first. Thread-safe.
 *
 * It promises nothing about what it holds: each transaction compares its sessions with their rows. */
#ifndef WORKER_RUN_COMMIT_SESSION_CACHE_H
#define WORKER_RUN_COMMIT_SESSION_CACHE_H

#include "core/session/session.h"
#include "worker/run/shared/batch.h"

struct cached_session {
    struct session *session;     /* NULL for none. */
    const struct engine *engine; /* The session's. Committers share no session, so it is part of the key. */
    /* The rest of its row as last committed, and that batch's epoch. An id of 0 says to read the row again.
     */
    int64_t id, last_event_at;
    int32_t partition;
    unsigned epoch;
};

struct session_cache;

/* Up to `oversize_limit` sessions that each exceed `limit` stay beside the rest, or every event of theirs
 * would load them again. */
struct session_cache *cache_new(size_t limit, size_t oversize_limit);
void cache_free(struct session_cache *c); /* Accepts NULL. */

/* Takes a session out of the cache. The caller puts it back or frees it. */
struct cached_session cache_take(struct session_cache *c, const struct engine *engine,
                                 const struct batch_session *name);
/* Adds it as the most recently used, and frees others until all fit. */
void cache_put(struct session_cache *c, const struct batch_session *name, struct cached_session value);

struct cache_size {
    size_t bytes, sessions;
};
struct cache_size cache_size(struct session_cache *c);

#endif
