/* worker/run/commit/session_cache.h: sessions in memory, by name, least recently used out first. Zero is
 * empty.
 *
 * It promises nothing about what it holds: the store compares each session with its row before use. */
#ifndef WORKER_RUN_COMMIT_SESSION_CACHE_H
#define WORKER_RUN_COMMIT_SESSION_CACHE_H

#include "core/session/session.h"
#include "worker/run/shared/batch.h"

/* Slots are numbered from 1. Slot 0 is the head of the ring of use, and means "none". */
struct cache {
    VEC(struct cache_slot) slots;
    struct table by_name;
    uint32_t free_slot;
    size_t bytes;
};

uint32_t cache_find(const struct cache *c, const struct group *name);
/* Takes the session. */
uint32_t cache_add(struct cache *c, const struct group *name, struct session *session);
struct session *cache_session(const struct cache *c, uint32_t slot);
/* Makes it the most recently used, and weighs it again. */
void cache_touch(struct cache *c, uint32_t slot);
/* Frees the session. Accepts 0. */
void cache_drop(struct cache *c, uint32_t slot);
/* Drops the least recently used until the rest fit, but never the most recent. */
void cache_trim(struct cache *c, size_t limit);
void cache_free(struct cache *c);

#endif
