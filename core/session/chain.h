/* core/session/chain.h: a session's hashes, the forks among them, and the chain graph.
 *
 * A record has at most one edge in that graph, so it needs no search: an edge closes a cycle exactly when
 * it leads into the chain that ends at its own record. */
#ifndef CORE_SESSION_CHAIN_H
#define CORE_SESSION_CHAIN_H

#include "core/session/state.h"

/* Fills in the `hash` and `prev_hash` of the newest entry, a record. Returns the queue of the records that
 * waited for its hash. */
uint32_t chain_add_record(struct session *s, const struct event *e);
/* If the newest entry is the second record with its task_id and prev_hash, returns the first; else 0. */
uint32_t chain_find_fork(struct session *s);
/* Adds the edge between two records, and raises the cycle that it closes. Amortised O(log records). */
void chain_add_edge(struct session *s, uint32_t from, uint32_t to);
size_t chain_bytes(const struct chain *c);
void chain_free(struct chain *c);

static inline struct chain_hash *chain_hash_at(const struct session *s, uint32_t number)
{
    return &s->chain.hashes.items[number - 1];
}

/* The first record whose hash is this member's non-zero prev_hash, or 0. */
static inline uint32_t chain_previous(const struct session *s, uint32_t position)
{
    uint32_t number = entry_at(s, position)->prev_hash;
    return number && chain_hash_at(s, number)->known ? chain_hash_at(s, number)->link : 0;
}

#endif
