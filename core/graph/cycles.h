/* core/graph/cycles.h: lists the simple cycles through one edge, in their documented order
 * (docs/advisories.md).
 *
 * The search is depth-first, with the blocking of Johnson, "Finding all the elementary circuits of a
 * directed graph" (1975), so each cycle costs at most O(nodes + edges) of the edge's component. */
#ifndef CORE_GRAPH_CYCLES_H
#define CORE_GRAPH_CYCLES_H

#include "core/base/names.h"
#include "core/graph/topological_order.h"

/* Working memory that any number of graphs may share. Zero is ready for use. */
struct cycles_scratch {
    struct visited_set visited;
    VEC(struct cycle_node) nodes;
    VEC(struct cycle_step) steps;
    VEC(struct cycle_frame) frames;
    VEC(uint32_t) path, unblocking;
};
void cycles_scratch_free(struct cycles_scratch *scratch);

struct cycles_query {
    const struct graph *graph;
    struct order *order;       /* Has taken in the edge. */
    const struct names *names; /* Of the nodes, to break ties. */
    uint32_t edge;             /* Lies on a cycle. */
    uint32_t limit;            /* At least 1. */
    /* Gets the edges of each cycle in turn, starting with `edge`. They last for the call. */
    void (*found)(void *context, const uint32_t *edges, size_t length);
    void *context;
};

void cycles_list(const struct cycles_query *query, struct cycles_scratch *scratch);

#endif
