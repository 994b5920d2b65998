/* core/graph/graph.h: a directed graph that only grows. Zero is an empty graph.
 *
 * Nodes are numbered from 0. Edges are numbered from 1, and 0 ends a list of them:
 *     for (uint32_t e = graph_first(g, node, FORWARD); e; e = graph_edge(g, e)->next[FORWARD]) */
#ifndef CORE_GRAPH_GRAPH_H
#define CORE_GRAPH_GRAPH_H

#include "core/base/hash_table.h"
#include "core/base/small_vec.h"

enum direction {
    FORWARD,
    BACKWARD,
};

struct graph_node {
    uint32_t first[2]; /* By direction: its newest edge out, and in. */
};

struct graph_edge {
    uint32_t end[2]; /* By direction: where following it leads. */
    uint32_t next[2];
    uint32_t maker; /* For the caller: the entry that made the edge. */
};

struct graph {
    SMALL_VEC(struct graph_node) nodes;
    SMALL_VEC(struct graph_edge) edges;
    struct table edge_index; /* By both ends: the older edges of nodes with many edges out. */
};

/* Adds nodes, without edges, until there are `count`. */
void graph_grow(struct graph *g, uint32_t count);
/* Adds an edge, or returns false if the graph has it already. Amortised O(1). Each call on one graph takes
 * the same seed. */
bool graph_add(struct graph *g, uint64_t seed, uint32_t from, uint32_t to, uint32_t maker);
/* Adds an edge without looking for it first. Not for a graph that graph_add is used on. */
void graph_append(struct graph *g, uint32_t from, uint32_t to, uint32_t maker);
size_t graph_bytes(const struct graph *g);
void graph_free(struct graph *g);

static inline uint32_t graph_first(const struct graph *g, uint32_t node, enum direction direction)
{
    return g->nodes.items[node].first[direction];
}

static inline const struct graph_edge *graph_edge(const struct graph *g, uint32_t edge)
{
    return &g->edges.items[edge - 1];
}

#endif
