#include "core/graph/topological_order.h"

#include <assert.h>

#include "core/graph/order_list.h"
#include "core/graph/scc.h"

struct membership {
    uint32_t parent; /* Leads to the leader, whose parent is itself. */
    uint32_t next;   /* The members of a component form a ring. */
};

/* Every edge between components leads later in the list, which holds leaders only. A node that has no
 * edge may be missing from it. */
struct order {
    struct order_list list;
    SMALL_VEC(struct membership) members;
};

/* The visited set holds a bit for each direction whose search has reached the component. */
enum {
    SEEN_BOTH = 1U << FORWARD | 1U << BACKWARD,
};

/* A cursor over the edges of all a component's members. */
struct cursor {
    uint32_t leader, member, edge;
};

struct search {
    struct order *order;
    const struct graph *graph;
    struct order_scratch *scratch;
    uint64_t bound[2];       /* By direction: the key of the far end of the new edge. */
    struct cursor cursor[2]; /* Over the component on top of each heap, once `started`. */
    bool started[2];
    bool met; /* The two searches reached one component, so the edge closes a cycle. */
};

static void grow(struct order *o, uint32_t count)
{
    order_list_grow(&o->list, count);
    SMALL_VEC_RESERVE(o->members, count);
    for (uint32_t node = o->members.count; node < count; node++)
        o->members.items[o->members.count++] = (struct membership){node, node};
}

uint32_t order_leader(struct order *o, uint32_t node)
{
    struct membership *members = o->members.items;
    while (members[node].parent != node) {
        members[node].parent = members[members[node].parent].parent;
        node = members[node].parent;
    }
    return node;
}

static void merge(struct order *o, uint32_t leader, uint32_t other)
{
    struct membership *members = o->members.items;
    assert(leader != other && members[leader].parent == leader && members[other].parent == other);
    uint32_t next = members[leader].next;
    members[leader].next = members[other].next;
    members[other] = (struct membership){leader, next};
}

struct order *order_new(const struct graph *g, struct arena *scratch)
{
    struct order *o = mem_new(1, sizeof *o);
    o->list = ORDER_LIST_EMPTY;
    grow(o, g->nodes.count);

    uint32_t *component = arena_alloc(scratch, g->nodes.count, sizeof *component);
    uint32_t count = scc_of_graph(g, scratch, component);
    uint32_t *leaders = arena_alloc(scratch, count, sizeof *leaders);
    for (uint32_t i = 0; i < count; i++)
        leaders[i] = ORDER_LIST_END;
    for (uint32_t node = 0; node < g->nodes.count; node++) {
        uint32_t *leader = &leaders[count - 1 - component[node]];
        if (*leader != ORDER_LIST_END)
            merge(o, *leader, node);
        else if (graph_first(g, node, FORWARD) || graph_first(g, node, BACKWARD))
            *leader = node;
    }
    uint32_t placed = 0;
    for (uint32_t i = 0; i < count; i++)
        if (leaders[i] != ORDER_LIST_END)
            leaders[placed++] = leaders[i];
    order_list_insert(&o->list, ORDER_LIST_END, leaders, placed);
    return o;
}

void order_free(struct order *o)
{
    if (!o)
        return;
    free(o->list.places.items);
    free(o->members.items);
    free(o);
}

size_t order_bytes(const struct order *o)
{
    return o ? heap_bytes(sizeof *o) + SMALL_VEC_BYTES(o->list.places) + SMALL_VEC_BYTES(o->members) : 0;
}

void order_scratch_free(struct order_scratch *scratch)
{
    free(scratch->visited.items);
    for (enum direction d = FORWARD; d <= BACKWARD; d++) {
        free(scratch->heap[d].items);
        free(scratch->scanned[d].items);
    }
    free(scratch->moved.items);
}

static void heap_push(struct order_scratch *scratch, enum direction d, struct order_candidate candidate)
{
    VEC_RESERVE(scratch->heap[d], scratch->heap[d].count + 1);
    struct order_candidate *heap = scratch->heap[d].items;
    size_t at = scratch->heap[d].count++;
    for (; at > 0 && heap[(at - 1) / 2].key > candidate.key; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = candidate;
}

static void heap_pop(struct order_scratch *scratch, enum direction d)
{
    struct order_candidate *heap = scratch->heap[d].items;
    size_t count = --scratch->heap[d].count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].key < heap[child].key;
        if (heap[child].key >= heap[count].key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
}

static struct cursor cursor_start(const struct search *s, uint32_t leader, enum direction d)
{
    return (struct cursor){leader, leader, graph_first(s->graph, leader, d)};
}

/* Gives the component at the far end of the next edge. False when none is left. */
static inline bool cursor_next(const struct search *s, struct cursor *w, enum direction d, uint32_t *leader)
{
    while (!w->edge) {
        w->member = s->order->members.items[w->member].next;
        if (w->member == w->leader)
            return false;
        w->edge = graph_first(s->graph, w->member, d);
    }
    const struct graph_edge *edge = graph_edge(s->graph, w->edge);
    w->edge = edge->next[d];
    *leader = order_leader(s->order, edge->end[d]);
    return true;
}

/* Keys rise in the direction of the search, so both heaps keep their smallest on top. */
static uint64_t key_of(const struct search *s, uint32_t leader, enum direction d)
{
    uint64_t label = order_list_label(&s->order->list, leader);
    return d == FORWARD ? label : ~label;
}

static inline void discover(struct search *s, uint32_t leader, enum direction d)
{
    uint64_t key = key_of(s, leader, d);
    if (key > s->bound[d])
        return;
    uint32_t seen = visited_get(&s->scratch->visited, leader);
    if (seen & 1U << d)
        return;
    s->met |= seen != 0;
    visited_set(&s->scratch->visited, leader, seen | 1U << d);
    heap_push(s->scratch, d, (struct order_candidate){key, leader});
}

/* Follows one edge of the component on top of the heap, or retires it. What the edge leads to has a larger
 * key, so the top stays the top until then. */
static inline void advance(struct search *s, enum direction d)
{
    uint32_t top = s->scratch->heap[d].items[0].leader;
    if (!s->started[d])
        s->cursor[d] = cursor_start(s, top, d);
    uint32_t next;
    s->started[d] = cursor_next(s, &s->cursor[d], d, &next);
    if (s->started[d]) {
        discover(s, next, d);
    } else {
        heap_pop(s->scratch, d);
        VEC_PUSH(s->scratch->scanned[d], top);
    }
}

/* True while the earliest component left to the forward search is before the latest left to the other. */
static bool sides_overlap(const struct order_scratch *scratch)
{
    return scratch->heap[FORWARD].count && scratch->heap[BACKWARD].count &&
           scratch->heap[FORWARD].items[0].key < ~scratch->heap[BACKWARD].items[0].key;
}

static bool on_cycle(const struct search *s, uint32_t leader)
{
    return s->met && visited_get(&s->scratch->visited, leader) == SEEN_BOTH;
}

/* Marks, as seen from both sides, each component scanned in direction `d` that leads to the other side. */
static void mark_cycle(struct search *s, enum direction d)
{
    struct order_scratch *scratch = s->scratch;
    uint32_t other_side = SEEN_BOTH & ~(1U << d);
    for (size_t i = scratch->scanned[d].count; i-- > 0;) {
        uint32_t leader = scratch->scanned[d].items[i];
        struct cursor w = cursor_start(s, leader, d);
        for (uint32_t next; !on_cycle(s, leader) && cursor_next(s, &w, d, &next);)
            if (visited_get(&scratch->visited, next) & other_side)
                visited_set(&scratch->visited, leader, SEEN_BOTH);
    }
}

/* Takes a scanned component out of the list, to join the new cycle or to be put back in turn. */
static void detach(struct search *s, uint32_t leader, uint32_t middle)
{
    order_list_remove(&s->order->list, leader);
    if (leader == middle)
        return;
    if (on_cycle(s, leader))
        merge(s->order, middle, leader);
    else
        VEC_PUSH(s->scratch->moved, leader);
}

/* The searches stopped at a pivot. All that `to` reaches before it is scanned, and so is all after it that
 * reaches `from`. The two sets trade sides, and what is in a cycle becomes one component between them. */
static void reorder(struct search *s, uint32_t from)
{
    struct order_scratch *scratch = s->scratch;
    struct order_list *list = &s->order->list;
    uint32_t pivot = scratch->heap[FORWARD].count ? scratch->heap[FORWARD].items[0].leader : from;
    size_t *behind = &scratch->scanned[BACKWARD].count;
    while (*behind && order_list_label(list, scratch->scanned[BACKWARD].items[*behind - 1]) <=
                          order_list_label(list, pivot))
        --*behind;
    if (s->met) {
        mark_cycle(s, FORWARD);
        mark_cycle(s, BACKWARD);
    }

    for (size_t i = *behind; i-- > 0;)
        detach(s, scratch->scanned[BACKWARD].items[i], from);
    VEC_PUSH(scratch->moved, from);
    for (size_t i = 0; i < scratch->scanned[FORWARD].count; i++)
        detach(s, scratch->scanned[FORWARD].items[i], from);
    uint32_t anchor = list->places.items[pivot].before;
    if (pivot == from || on_cycle(s, pivot))
        detach(s, pivot, from);
    order_list_insert(list, anchor, scratch->moved.items, scratch->moved.count);
}

bool order_add(struct order *o, const struct graph *g, uint32_t from, uint32_t to,
               struct order_scratch *scratch)
{
    grow(o, g->nodes.count);
    from = order_leader(o, from);
    to = order_leader(o, to);
    if (!order_list_label(&o->list, from))
        order_list_insert(&o->list, ORDER_LIST_END, &from, 1);
    if (!order_list_label(&o->list, to))
        order_list_insert(&o->list, o->list.last, &to, 1);
    if (order_list_label(&o->list, from) <= order_list_label(&o->list, to))
        return from == to;

    struct search s = {.order = o, .graph = g, .scratch = scratch};
    s.bound[FORWARD] = key_of(&s, from, FORWARD);
    s.bound[BACKWARD] = key_of(&s, to, BACKWARD);
    visited_reset(&scratch->visited, g->nodes.count);
    discover(&s, to, FORWARD);
    discover(&s, from, BACKWARD);
    for (enum direction d = BACKWARD; sides_overlap(scratch); d = d == FORWARD ? BACKWARD : FORWARD)
        advance(&s, d);
    reorder(&s, from);
    assert(s.met ? order_leader(o, to) == from
                 : order_list_label(&o->list, from) < order_list_label(&o->list, to));

    for (enum direction d = FORWARD; d <= BACKWARD; d++) {
        VEC_RECYCLE(scratch->heap[d]);
        VEC_RECYCLE(scratch->scanned[d]);
    }
    VEC_RECYCLE(scratch->moved);
    return s.met;
}
