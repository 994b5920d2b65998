/* core/graph/topological_order.h: a topological order of a graph's strongly connected components, kept as
 * edges arrive.
 *
 * It is the two-way ordered search of Haeupler, Kavitha, Mathew, Sen and Tarjan, "Incremental cycle
 * detection, topological ordering, and strong component maintenance" (2012). An edge that agrees with the
 * order costs O(1), and m edges cost O(m^1.5 log m) at worst. Unlike theirs, a component has no edge lists
 * of its own: the search walks those of its members, so that the graph is stored once. */
#ifndef CORE_GRAPH_TOPOLOGICAL_ORDER_H
#define CORE_GRAPH_TOPOLOGICAL_ORDER_H

#include "core/base/arena.h"
#include "core/graph/graph.h"
#include "core/graph/visited_set.h"

struct order;

struct order_candidate {
    uint64_t key;
    uint32_t leader;
};

/* Working memory that any number of orders may share. Zero is ready for use. */
struct order_scratch {
    struct visited_set visited;
    VEC(struct order_candidate) heap[2]; /* By direction. */
    VEC(uint32_t) scanned[2], moved;
};
void order_scratch_free(struct order_scratch *scratch);

/* The order of the graph as it stands. O(nodes + edges). */
struct order *order_new(const struct graph *g, struct arena *scratch);
void order_free(struct order *o);          /* Accepts NULL. */
size_t order_bytes(const struct order *o); /* Accepts NULL. */

/* Takes in the edge that was just added to the graph. True if it lies on a cycle. */
bool order_add(struct order *o, const struct graph *g, uint32_t from, uint32_t to,
               struct order_scratch *scratch);
/* The one node that stands for the component of `node`, which has an edge. */
uint32_t order_leader(struct order *o, uint32_t node);

#endif
