#include "core/graph/union_find.h"

static uint32_t root_of(uint32_t *parents, uint32_t node)
{
    while (parents[node] != node) {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    return node;
}

static bool join_new_edges(struct union_find *f, const struct graph *g)
{
    SMALL_VEC_RESERVE(f->parents, g->nodes.count);
    for (uint32_t node = f->parents.count; node < g->nodes.count; node++)
        f->parents.items[f->parents.count++] = node;
    while (f->edges_seen < g->edges.count) {
        const struct graph_edge *edge = graph_edge(g, ++f->edges_seen);
        uint32_t from = root_of(f->parents.items, edge->end[BACKWARD]);
        uint32_t to = root_of(f->parents.items, edge->end[FORWARD]);
        if (from == to)
            return false;
        f->parents.items[from] = to;
    }
    return true;
}

bool union_find_is_forest(struct union_find *f, const struct graph *g)
{
    if (g->edges.count < g->nodes.count && join_new_edges(f, g))
        return true;
    free(f->parents.items);
    *f = (struct union_find){0};
    return false;
}
