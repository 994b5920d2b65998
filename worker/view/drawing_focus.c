/* Cuts a drawing down to a neighbourhood, by a breadth-first search that ignores the edges' direction. */
#include "worker/view/drawing.h"

#define NONE UINT32_MAX

/* The neighbours of node n are nodes[start[n]] up to nodes[start[n + 1]]. */
struct neighbours {
    size_t *start;
    uint32_t *nodes;
};

struct search {
    uint32_t *distance; /* NONE for a node that is left out. */
    uint32_t *queue;
    size_t count, limit;
};

static bool edge_wanted(const struct drawn_edge *e, const struct focus *focus)
{
    return !focus->no_chain || e->graph != GRAPH_CHAIN || e->cyclic;
}

static struct neighbours neighbours_of(const struct drawing *d, const struct focus *focus,
                                       struct arena *arena)
{
    struct neighbours n = {arena_alloc(arena, d->node_count + 1, sizeof *n.start),
                           arena_alloc(arena, 2 * d->edge_count, sizeof *n.nodes)};
    memset(n.start, 0, (d->node_count + 1) * sizeof *n.start);
    for (size_t i = 0; i < d->edge_count; i++)
        if (edge_wanted(&d->edges[i], focus)) {
            n.start[d->edges[i].from]++;
            n.start[d->edges[i].to]++;
        }
    for (size_t i = 1; i <= d->node_count; i++)
        n.start[i] += n.start[i - 1];
    for (size_t i = d->edge_count; i-- > 0;) {
        const struct drawn_edge *e = &d->edges[i];
        if (edge_wanted(e, focus)) {
            n.nodes[--n.start[e->from]] = e->to;
            n.nodes[--n.start[e->to]] = e->from;
        }
    }
    return n;
}

static void visit(struct search *s, uint32_t node, uint32_t distance)
{
    if (s->distance[node] == NONE && s->count < s->limit) {
        s->distance[node] = distance;
        s->queue[s->count++] = node;
    }
}

static void visit_named(struct search *s, const struct drawing *d, struct slices ids, struct arena *arena)
{
    struct slice *sorted = arena_alloc(arena, ids.count, sizeof *sorted);
    memcpy(sorted, ids.items, ids.count * sizeof *sorted);
    qsort(sorted, ids.count, sizeof *sorted, slice_order);
    for (uint32_t n = 0; n < d->node_count; n++) {
        const struct drawn_node *node = &d->nodes[n];
        bool named = bsearch(&node->id, sorted, ids.count, sizeof *sorted, slice_order) != NULL;
        for (size_t i = 0; !named && i < node->member_count; i++)
            named = bsearch(&d->members[node->members[i]].id, sorted, ids.count, sizeof *sorted,
                            slice_order) != NULL;
        if (named)
            visit(s, n, 0);
    }
}

static struct search select_nodes(const struct drawing *d, const struct focus *focus, struct arena *arena)
{
    struct search s = {.distance = arena_alloc(arena, d->node_count, sizeof *s.distance),
                       .queue = arena_alloc(arena, d->node_count, sizeof *s.queue),
                       .limit = focus->max_nodes ? focus->max_nodes : d->node_count};
    for (uint32_t n = 0; n < d->node_count; n++)
        s.distance[n] = NONE;
    if (focus->around.count)
        visit_named(&s, d, focus->around, arena);
    for (uint32_t n = 0; n < d->node_count; n++)
        if (focus->cycles ? d->nodes[n].cyclic : focus->around.count == 0)
            visit(&s, n, 0);

    struct neighbours near = neighbours_of(d, focus, arena);
    for (size_t next = 0; next < s.count && s.distance[s.queue[next]] < focus->radius; next++) {
        uint32_t n = s.queue[next];
        for (size_t i = near.start[n]; i < near.start[n + 1]; i++)
            visit(&s, near.nodes[i], s.distance[n] + 1);
    }
    return s;
}

struct drawing drawing_focus(const struct drawing *d, const struct focus *focus, struct arena *arena)
{
    SCOPED_ARENA(scratch);
    struct search s = select_nodes(d, focus, &scratch);
    uint32_t *renumbered = arena_alloc(&scratch, d->node_count, sizeof *renumbered);
    struct drawn_node *nodes = arena_alloc(arena, s.count, sizeof *nodes);
    struct drawn_edge *edges = arena_alloc(arena, d->edge_count, sizeof *edges);
    struct drawing part = *d;
    part.nodes = nodes;
    part.edges = edges;
    part.node_count = part.edge_count = 0;
    part.omitted_nodes += d->node_count - s.count;

    for (size_t n = 0; n < d->node_count; n++) {
        renumbered[n] = s.distance[n] == NONE ? NONE : (uint32_t)part.node_count;
        if (renumbered[n] != NONE)
            nodes[part.node_count++] = d->nodes[n];
    }
    for (size_t i = 0; i < d->edge_count; i++) {
        struct drawn_edge e = d->edges[i];
        e.from = renumbered[e.from];
        e.to = renumbered[e.to];
        if (e.from != NONE && e.to != NONE && edge_wanted(&e, focus))
            edges[part.edge_count++] = e;
    }
    return part;
}
