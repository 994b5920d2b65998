/* core/graph/visited_set.h: a value for each visited node, cleared in O(1). Zero is an empty set. */
#ifndef CORE_GRAPH_VISITED_SET_H
#define CORE_GRAPH_VISITED_SET_H

#include <stdint.h>

#include "core/base/mem.h"

struct visit {
    uint32_t epoch, value;
};

struct visited_set {
    struct visit *items; /* Release it with free. */
    size_t capacity;
    uint32_t epoch;
};

/* Gives the nodes [0, count) the number 0. Amortised O(1). */
static inline void visited_reset(struct visited_set *set, size_t count)
{
    if (count > set->capacity || set->epoch == UINT32_MAX) {
        free(set->items);
        set->capacity = 2 * count;
        set->items = mem_new(set->capacity, sizeof *set->items);
        set->epoch = 0;
    }
    set->epoch++;
}

static inline uint32_t visited_get(const struct visited_set *set, uint32_t node)
{
    return set->items[node].epoch == set->epoch ? set->items[node].value : 0;
}

static inline void visited_set(struct visited_set *set, uint32_t node, uint32_t value)
{
    set->items[node] = (struct visit){set->epoch, value};
}

#endif
