#include "core/session/reachability.h"

/* A breadth-first search. */
struct flood {
    bool *reached;
    uint32_t *queue;
    uint32_t count;
};

static struct flood flood_new(const struct graph *g, struct arena *arena, uint32_t *queue)
{
    size_t bytes = g->nodes.count * sizeof(bool);
    return (struct flood){memset(arena_alloc(arena, bytes, 1), 0, bytes), queue, 0};
}

static void flood_add(struct flood *f, uint32_t node)
{
    if (!f->reached[node]) {
        f->reached[node] = true;
        f->queue[f->count++] = node;
    }
}

static void flood_spread(struct flood *f, const struct graph *g, int32_t max_depth)
{
    uint32_t next = 0;
    for (int32_t depth = 0; depth != max_depth && next < f->count; depth++)
        for (uint32_t level_end = f->count; next < level_end; next++)
            for (uint32_t e = graph_first(g, f->queue[next], FORWARD); e; e = graph_edge(g, e)->next[FORWARD])
                flood_add(f, graph_edge(g, e)->end[FORWARD]);
}

struct reach_map reach_map_of(const struct session *s, struct arena *arena)
{
    uint32_t *queue = arena_alloc(arena, s->graph.nodes.count, sizeof *queue);

    struct flood action = flood_new(&s->graph, arena, queue);
    for (uint32_t position = 1; position <= s->slots.count; position++)
        if (slot_at(s, position)->action)
            flood_add(&action, slot_at(s, position)->node);
    flood_spread(&action, &s->graph, s->engine->policy.action_depth);

    struct flood profile = flood_new(&s->graph, arena, queue);
    for (size_t at = 0; at < s->profile.size;) {
        struct slice id = slice_of(s->profile.text + at);
        uint32_t holder = id_holder(s, id);
        if (holder)
            flood_add(&profile, slot_at(s, holder)->node);
        at += id.len + 1;
    }
    flood_spread(&profile, &s->graph, POLICY_NO_DEPTH_LIMIT);
    return (struct reach_map){action.reached, profile.reached};
}
