/* core/session/pending_edges.h: queues of entries that wait for an id or a hash, all in one pool. Zero is an
 * empty pool.
 *
 * A queue is a ring, named by the number of its newest item, and 0 is the empty queue. */
#ifndef CORE_SESSION_PENDING_EDGES_H
#define CORE_SESSION_PENDING_EDGES_H

#include "core/base/small_vec.h"

struct pending_edge {
    uint32_t position; /* Of the entry that waits. */
    uint32_t next;     /* Items are numbered from 1. */
};

struct pending_edges {
    SMALL_VEC(struct pending_edge) pool;
    uint32_t unused; /* The first of a list of items to use again. */
};

/* Returns the queue with `position` at its end. */
static inline uint32_t pending_edges_add(struct pending_edges *p, uint32_t queue, uint32_t position)
{
    uint32_t item = p->unused;
    if (item) {
        p->unused = p->pool.items[item - 1].next;
    } else {
        SMALL_VEC_RESERVE(p->pool, p->pool.count + 1);
        item = ++p->pool.count;
    }
    p->pool.items[item - 1] = (struct pending_edge){position, queue ? p->pool.items[queue - 1].next : item};
    if (queue)
        p->pool.items[queue - 1].next = item;
    return item;
}

/* Removes the oldest position from a queue that is not empty. */
static inline uint32_t pending_edges_take(struct pending_edges *p, uint32_t *queue)
{
    struct pending_edge *newest = &p->pool.items[*queue - 1];
    uint32_t item = newest->next;
    struct pending_edge *oldest = &p->pool.items[item - 1];
    newest->next = oldest->next;
    if (oldest == newest)
        *queue = 0;
    oldest->next = p->unused;
    p->unused = item;
    return oldest->position;
}

#endif
