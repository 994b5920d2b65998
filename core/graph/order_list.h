/* core/graph/order_list.h: order maintenance: a list of nodes, any two of which compare by label.
 *
 * When an insertion finds no room between its neighbours' labels, it spreads out a window around it that
 * is sparse enough, in the manner of Dietz and Sleator, "Two algorithms for maintaining order in a list"
 * (1987). Theirs grows one way round a circle; this one grows both ways. */
#ifndef CORE_GRAPH_ORDER_LIST_H
#define CORE_GRAPH_ORDER_LIST_H

#include "core/base/small_vec.h"

#define ORDER_LIST_END UINT32_MAX

struct order_list_node {
    uint64_t label; /* Rises along the list. 0 for a node that is not in it. */
    uint32_t before, after;
};

struct order_list {
    SMALL_VEC(struct order_list_node) places; /* By node. Release its items with free. */
    uint32_t first, last;
};

#define ORDER_LIST_EMPTY ((struct order_list){.first = ORDER_LIST_END, .last = ORDER_LIST_END})

/* Makes the nodes [0, count) known, without putting them in the list. */
void order_list_grow(struct order_list *l, uint32_t count);
/* Inserts a run of nodes after `anchor`, or at the front for ORDER_LIST_END. It may change any label. */
void order_list_insert(struct order_list *l, uint32_t anchor, const uint32_t *nodes, size_t count);
void order_list_remove(struct order_list *l, uint32_t node);

static inline uint64_t order_list_label(const struct order_list *l, uint32_t node)
{
    return l->places.items[node].label;
}

#endif
