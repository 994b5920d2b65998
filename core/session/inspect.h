/* core/session/inspect.h: a session's graphs and reachability, for those who read or draw them.
 *
 * Results are in `arena`, and their texts live as long as the session does and is not changed. They cover
 * every layer and every entry given to the session so far. Each call is O(entries + refs). */
#ifndef CORE_SESSION_INSPECT_H
#define CORE_SESSION_INSPECT_H

#include "core/base/arena.h"
#include "core/session/session.h"

enum reach {
    REACH_ACTION,    /* Its node is in action reach. */
    REACH_BY_DESIGN, /* Outside it, with a type that is unreachable by design. */
    REACH_PROFILE,   /* profile_delivered */
    REACH_DEAD,
};

/* A record or a rule. Conflicts are neither. */
struct member {
    uint32_t position;
    struct slice id;
    struct slice node; /* In the citation graph: its id, or "claim:<claim>". */
    struct slice layer;
    enum reach reach; /* From the traversal that the seal uses. */
};

/* One ref, cited_by or prev_hash that makes an edge, or would if an earlier one had not made the same edge.
 */
struct link {
    enum graph_kind graph;
    uint32_t from, to; /* Indexes of the citing and the cited member; for a claim, of its first record. */
    uint32_t maker;    /* The member that declared it: `from`, or `to` for a cited_by. */
    bool from_claim,
        to_claim; /* That end was named by its claim, so any record of the claim stands for it. */
};

struct inspection {
    const struct member *members; /* By position. */
    size_t member_count;
    const struct link *links; /* By maker, then as given. */
    size_t link_count;
};

struct inspection session_inspect(struct session *s, struct arena *arena);

#endif
