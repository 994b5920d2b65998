/* core/graph/union_find.h: tells whether a graph, taken as undirected, is a forest. Zero is ready.
 *
 * A chain whose records arrive out of order is such a graph. Keeping it in topological order would move each
 * node many times as the pieces join, and a forest needs no order. */
#ifndef CORE_GRAPH_UNION_FIND_H
#define CORE_GRAPH_UNION_FIND_H

#include "core/graph/graph.h"

struct union_find {
    SMALL_VEC(uint32_t) parents; /* By node; a tree's root is its own. Release its items with free. */
    uint32_t edges_seen;
};

/* Amortised O(log nodes) for each edge added since the last call. Once false, it holds no memory, and is not
 * to be asked again. */
bool union_find_is_forest(struct union_find *f, const struct graph *g);

#endif
