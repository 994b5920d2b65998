/* core/graph/visited_set.h: a number for each node, all of which return to 0 in O(1). Zero is an empty set.
 */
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
static inline void visited_reset(struct visited_set *m, size_t count)
{
    if (count > m->capacity || m->epoch == UINT32_MAX) {
        free(m->items);
        m->capacity = 2 * count;
        m->items = mem_new(m->capacity, sizeof *m->items);
        m->epoch = 0;
    }
    m->epoch++;
}

static inline uint32_t visited_get(const struct visited_set *m, uint32_t node)
{
    return m->items[node].epoch == m->epoch ? m->items[node].value : 0;
}

static inline void visited_set(struct visited_set *m, uint32_t node, uint32_t value)
{
    m->items[node] = (struct visit){m->epoch, value};
}

#endif
