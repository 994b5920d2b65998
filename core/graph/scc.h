/* core/graph/scc.h: strongly connected components of a fixed graph. */
#ifndef CORE_GRAPH_SCC_H
#define CORE_GRAPH_SCC_H

#include <stddef.h>
#include <stdint.h>

struct arc {
    uint32_t from, to;
};

/* Numbers the components of the nodes [0, node_count) into component[], and returns how many there are.
 * An arc lies on a cycle exactly when its ends share a number. O(nodes + arcs), without recursion. */
uint32_t scc_of_arcs(uint32_t node_count, const struct arc *arcs, size_t arc_count, uint32_t *component);

struct arena;
struct graph;

/* The same for a graph of core/graph/graph.h, with working memory from `scratch`. An edge between components
 * leads from the larger number to the smaller. */
uint32_t scc_of_graph(const struct graph *g, struct arena *scratch, uint32_t *component);

#endif
