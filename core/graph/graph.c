#include "core/graph/graph.h"

#include <assert.h>

enum {
    WALKED_EDGES = 8, /* A node's newest edges out are found by walking, and the rest in edge_index. */
};

void graph_grow(struct graph *g, uint32_t count)
{
    SMALL_VEC_RESERVE(g->nodes, count);
    while (g->nodes.count < count)
        g->nodes.items[g->nodes.count++] = (struct graph_node){{0}};
}

void graph_append(struct graph *g, uint32_t from, uint32_t to, uint32_t maker)
{
    assert(from < g->nodes.count && to < g->nodes.count);
    uint32_t *out = &g->nodes.items[from].first[FORWARD];
    uint32_t *in = &g->nodes.items[to].first[BACKWARD];
    SMALL_VEC_PUSH(g->edges, (struct graph_edge){.end = {to, from}, .next = {*out, *in}, .maker = maker});
    *out = g->edges.count;
    *in = g->edges.count;
}

static uint64_t ends_hash(uint64_t seed, uint32_t from, uint32_t to)
{
    const uint32_t ends[] = {from, to};
    return table_hash(seed, (struct slice){(const char *)ends, sizeof ends});
}

static bool is_indexed(const struct graph *g, uint64_t seed, uint32_t from, uint32_t to)
{
    uint32_t edge;
    for (struct table_probe p = table_probe(&g->edge_index, ends_hash(seed, from, to));
         table_next(&p, &edge);)
        if (graph_edge(g, edge)->end[FORWARD] == to && graph_edge(g, edge)->end[BACKWARD] == from)
            return true;
    return false;
}

bool graph_add(struct graph *g, uint64_t seed, uint32_t from, uint32_t to, uint32_t maker)
{
    uint32_t walked = 0;
    for (uint32_t e = graph_first(g, from, FORWARD); e; e = graph_edge(g, e)->next[FORWARD]) {
        uint32_t end = graph_edge(g, e)->end[FORWARD];
        if (end == to)
            return false;
        if (++walked == WALKED_EDGES) {
            if (is_indexed(g, seed, from, to))
                return false;
            /* The new edge pushes this one out of the part that is walked. */
            table_add(&g->edge_index, ends_hash(seed, from, end), e);
            break;
        }
    }
    graph_append(g, from, to, maker);
    return true;
}

size_t graph_bytes(const struct graph *g)
{
    return SMALL_VEC_BYTES(g->nodes) + SMALL_VEC_BYTES(g->edges) + heap_bytes(table_bytes(&g->edge_index));
}

void graph_free(struct graph *g)
{
    free(g->nodes.items);
    free(g->edges.items);
    table_free(&g->edge_index);
    *g = (struct graph){0};
}
