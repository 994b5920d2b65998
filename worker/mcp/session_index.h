/* worker/mcp/session_index.h: what a new record needs to know of its session: the end of its chain, and
 * the ids and claims that it can cite. Zero, with a seed, is empty. */
#ifndef WORKER_MCP_SESSION_INDEX_H
#define WORKER_MCP_SESSION_INDEX_H

#include "core/base/names.h"
#include "core/session/event.h"

struct indexed_session {
    struct names ids, claims, tasks;
    VEC(struct hash) chain_ends; /* By task: the hash of its latest record. */
    uint32_t position;           /* For the backend: the entries that it has read. */
};

struct session_index {
    uint64_t seed;
    struct names session_ids;
    VEC(struct indexed_session) sessions; /* Numbered as their ids are. */
};

/* Adds the session if it is new. The result lasts until another is added. */
struct indexed_session *session_index_get(struct session_index *x, struct slice session_id);
/* Notes a record or rule. Other events, and an id that is known already, change nothing. */
void session_index_add(struct session_index *x, const struct event *e);
/* Zeros if the task has no record in the session. */
struct hash session_index_chain_end(struct session_index *x, struct slice session_id, struct slice task_id);
bool session_index_has(struct session_index *x, struct slice session_id, struct slice id);
/* Empties it. */
void session_index_free(struct session_index *x);

#endif
