#include "core/graph/cycles.h"

#include <assert.h>

/* A node of the breadth-first tree. The root is number 0, and `visited` holds each node's number plus 1. */
struct cycle_node {
    struct slice name; /* First, for slice_order. */
    uint32_t node;
    uint32_t tree_edge; /* Leads towards the root. */

    /* For Johnson's search. */
    uint32_t first_successor, end_successor; /* Both 0 until the node is first entered. */
    uint32_t first_waiter;                   /* Starts his list B, of successors numbered from 1. */
    bool blocked;
};

struct cycle_successor {
    uint32_t from, to; /* Numbers in the tree. */
    uint32_t edge;
    uint32_t next_waiter;
    bool waiting; /* In the list of `to`: `from` unblocks when `to` does. */
};

struct cycle_frame {
    uint32_t at, successor;
    bool found; /* A cycle through this node. */
};

/* A breadth-first search within one component, which goes on from where it stopped. */
struct bfs {
    enum direction direction;
    uint32_t component;
    uint32_t last_edge; /* Later edges are left out. */
    size_t next, level_end;
};

void cycles_scratch_free(struct cycles_scratch *scratch)
{
    free(scratch->visited.items);
    free(scratch->nodes.items);
    free(scratch->successors.items);
    free(scratch->frames.items);
    free(scratch->path.items);
    free(scratch->unblocking.items);
}

static void discover(const struct cycles_query *q, struct cycles_scratch *w, uint32_t node, uint32_t edge)
{
    VEC_PUSH(w->nodes, (struct cycle_node){names_text(q->names, node), node, .tree_edge = edge});
    visited_set(&w->visited, node, (uint32_t)w->nodes.count);
}

static void sort_nodes_from(struct cycles_scratch *w, size_t first)
{
    qsort(w->nodes.items + first, w->nodes.count - first, sizeof *w->nodes.items, slice_order);
    for (size_t i = first; i < w->nodes.count; i++)
        visited_set(&w->visited, w->nodes.items[i].node, (uint32_t)i + 1);
}

/* Roots a search at the end of `edge` from which `direction` leads away from the edge. */
static struct bfs bfs_start(const struct cycles_query *q, struct cycles_scratch *w, uint32_t edge,
                            enum direction direction)
{
    uint32_t root = graph_edge(q->graph, edge)->end[direction];
    visited_reset(&w->visited, q->graph->nodes.count);
    w->nodes.count = 0;
    discover(q, w, root, 0);
    return (struct bfs){direction, order_leader(q->order, root), edge, .level_end = 1};
}

/* Visits the edges of one more node. Of several shortest paths, the tree gets the one whose ids are smallest
 * when read along its edges: forwards that takes sorting each node's children, and backwards each level. */
static void bfs_advance(const struct cycles_query *q, struct cycles_scratch *w, struct bfs *bfs)
{
    const struct graph *g = q->graph;
    enum direction d = bfs->direction;
    assert(bfs->next < w->nodes.count);
    if (d == BACKWARD && bfs->next == bfs->level_end) {
        sort_nodes_from(w, bfs->next);
        bfs->level_end = w->nodes.count;
    }
    size_t children = w->nodes.count;
    for (uint32_t e = graph_first(g, w->nodes.items[bfs->next++].node, d); e; e = graph_edge(g, e)->next[d]) {
        uint32_t node = graph_edge(g, e)->end[d];
        w->edges_visited++;
        if (e <= bfs->last_edge && !visited_get(&w->visited, node) &&
            order_leader(q->order, node) == bfs->component)
            discover(q, w, node, e);
    }
    if (d == FORWARD)
        sort_nodes_from(w, children);
}

/* The first cycle through an edge at the root is the tree's path to the edge's other end. */
static void list_first(const struct cycles_query *q, struct cycles_scratch *w, struct bfs *bfs, uint32_t edge)
{
    enum direction back = bfs->direction == FORWARD ? BACKWARD : FORWARD;
    uint32_t node = graph_edge(q->graph, edge)->end[back];
    assert(graph_edge(q->graph, edge)->end[bfs->direction] == w->nodes.items[0].node);
    while (!visited_get(&w->visited, node))
        bfs_advance(q, w, bfs);

    w->path.count = 0;
    for (uint32_t e = edge; e; e = w->nodes.items[visited_get(&w->visited, node) - 1].tree_edge) {
        VEC_PUSH(w->path, e);
        node = graph_edge(q->graph, e)->end[back];
    }
    uint32_t *path = w->path.items;
    for (size_t i = 1, j = w->path.count - 1; back == BACKWARD && i < j; i++, j--) {
        uint32_t swapped = path[i];
        path[i] = path[j];
        path[j] = swapped;
    }
    q->found(q->context, path, w->path.count);
}

/* A whole backward tree numbers its nodes by distance and then by id, which is the order to try them in. */
static int successor_order(const void *left, const void *right)
{
    const struct cycle_successor *a = left, *b = right;
    return (a->to > b->to) - (a->to < b->to);
}

static void list_successors(const struct graph *g, struct cycles_scratch *w, uint32_t at, uint32_t last_edge)
{
    struct cycle_node *here = &w->nodes.items[at];
    here->first_successor = (uint32_t)w->successors.count;
    for (uint32_t e = graph_first(g, here->node, FORWARD); e; e = graph_edge(g, e)->next[FORWARD]) {
        uint32_t node = graph_edge(g, e)->end[FORWARD];
        uint32_t number = visited_get(&w->visited, node);
        if (e <= last_edge && number && node != here->node)
            VEC_PUSH(w->successors, (struct cycle_successor){.from = at, .to = number - 1, .edge = e});
    }
    here->end_successor = (uint32_t)w->successors.count;
    assert(here->end_successor > here->first_successor);
    qsort(&w->successors.items[here->first_successor], here->end_successor - here->first_successor,
          sizeof *w->successors.items, successor_order);
}

/* The path starts with the edge whose cycles are being listed. */
static void enter(const struct graph *g, struct cycles_scratch *w, uint32_t at, uint32_t by_edge)
{
    VEC_PUSH(w->path, by_edge);
    if (!w->nodes.items[at].end_successor)
        list_successors(g, w, at, w->path.items[0]);
    w->nodes.items[at].blocked = true;
    VEC_PUSH(w->frames, (struct cycle_frame){.at = at, .successor = w->nodes.items[at].first_successor});
}

static void unblock(struct cycles_scratch *w, uint32_t at)
{
    w->nodes.items[at].blocked = false;
    VEC_PUSH(w->unblocking, at);
    while (w->unblocking.count) {
        struct cycle_node *freed = &w->nodes.items[w->unblocking.items[--w->unblocking.count]];
        while (freed->first_waiter) {
            struct cycle_successor *waiter = &w->successors.items[freed->first_waiter - 1];
            freed->first_waiter = waiter->next_waiter;
            waiter->waiting = false;
            if (w->nodes.items[waiter->from].blocked) {
                w->nodes.items[waiter->from].blocked = false;
                VEC_PUSH(w->unblocking, waiter->from);
            }
        }
    }
}

/* A node that led to no cycle stays blocked until one of its successors unblocks. */
static void leave(struct cycles_scratch *w)
{
    struct cycle_frame done = w->frames.items[--w->frames.count];
    w->path.count--;
    if (done.found) {
        unblock(w, done.at);
        if (w->frames.count)
            w->frames.items[w->frames.count - 1].found = true;
        return;
    }
    for (uint32_t i = w->nodes.items[done.at].first_successor; i < done.successor; i++) {
        struct cycle_successor *waiter = &w->successors.items[i];
        if (!waiter->waiting) {
            waiter->waiting = true;
            waiter->next_waiter = w->nodes.items[waiter->to].first_waiter;
            w->nodes.items[waiter->to].first_waiter = i + 1;
        }
    }
}

/* Johnson's search, for an edge that is no self-loop. Returns how many cycles it listed. */
static uint32_t list_several(const struct cycles_query *q, struct cycles_scratch *w, uint32_t edge,
                             uint32_t limit)
{
    struct bfs bfs = bfs_start(q, w, edge, BACKWARD);
    while (bfs.next < w->nodes.count)
        bfs_advance(q, w, &bfs);
    w->successors.count = w->frames.count = w->path.count = 0;
    enter(q->graph, w, visited_get(&w->visited, graph_edge(q->graph, edge)->end[FORWARD]) - 1, edge);

    uint32_t count = 0;
    while (count < limit && w->frames.count > 0) {
        struct cycle_frame *top = &w->frames.items[w->frames.count - 1];
        if (top->successor == w->nodes.items[top->at].end_successor) {
            leave(w);
            continue;
        }
        struct cycle_successor next = w->successors.items[top->successor++];
        if (next.to == 0) {
            top->found = true;
            VEC_PUSH(w->path, next.edge);
            q->found(q->context, w->path.items, w->path.count);
            w->path.count--;
            count++;
        } else if (!w->nodes.items[next.to].blocked) {
            enter(q->graph, w, next.to, next.edge);
        }
    }
    assert(count > 0);
    return count;
}

void cycles_list(const struct cycles_query *query, struct cycles_scratch *scratch)
{
    struct bfs bfs = bfs_start(query, scratch, query->edges[0], query->shared_end);
    uint32_t left = query->limit;
    for (const uint32_t *edge = query->edges; left > 0 && edge < query->edges + query->edge_count; edge++) {
        const uint32_t *end = graph_edge(query->graph, *edge)->end;
        if (end[FORWARD] == end[BACKWARD]) {
            query->found(query->context, edge, 1);
            left--;
        } else if (query->per_edge == 1) {
            list_first(query, scratch, &bfs, *edge);
            left--;
        } else {
            left -= list_several(query, scratch, *edge, left < query->per_edge ? left : query->per_edge);
        }
    }
    VEC_RECYCLE(scratch->nodes);
    VEC_RECYCLE(scratch->successors);
    VEC_RECYCLE(scratch->frames);
    VEC_RECYCLE(scratch->path);
    VEC_RECYCLE(scratch->unblocking);
}
