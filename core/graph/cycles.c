#include "core/graph/cycles.h"

/* A node from which the goal, the start of the query's edge, can be reached. The goal is number 0. */
struct cycle_node {
    uint32_t node;
    uint32_t distance;
    uint32_t first_step, end_step; /* Its ways on, best first. Both are 0 until it is first entered. */
    uint32_t stuck;                /* The first of the steps into it that wait for it to unblock, plus 1. */
    bool blocked;
};

struct cycle_step {
    struct slice name; /* Of `to`. */
    uint32_t distance;
    uint32_t from, to; /* Among the cycle_nodes. */
    uint32_t edge;
    uint32_t next_stuck;
    bool stuck;
};

struct cycle_frame {
    uint32_t at, step;
    bool fruitful; /* A cycle was found through here. */
};

void cycles_scratch_free(struct cycles_scratch *scratch)
{
    free(scratch->visited.items);
    free(scratch->nodes.items);
    free(scratch->steps.items);
    free(scratch->frames.items);
    free(scratch->path.items);
    free(scratch->unblocking.items);
}

/* A node's mark is its number among the cycle_nodes, plus 1. */
static void admit(struct cycles_scratch *w, uint32_t node, uint32_t distance)
{
    VEC_PUSH(w->nodes, (struct cycle_node){.node = node, .distance = distance});
    visited_set(&w->visited, node, (uint32_t)w->nodes.count);
}

/* Breadth-first, backwards from the goal. No cycle leaves the component, and neither does a shortest way to
 * the goal. The first cycle only ever steps nearer, so it needs nothing farther out than its start. */
static void measure_distances(const struct cycles_query *q, struct cycles_scratch *w, uint32_t start,
                              uint32_t goal)
{
    const struct graph *g = q->graph;
    uint32_t component = order_leader(q->order, goal);
    visited_reset(&w->visited, g->nodes.count);
    admit(w, goal, 0);
    for (size_t i = 0; i < w->nodes.count && !(q->limit == 1 && visited_get(&w->visited, start)); i++) {
        struct cycle_node near = w->nodes.items[i];
        for (uint32_t e = graph_first(g, near.node, BACKWARD); e; e = graph_edge(g, e)->next[BACKWARD]) {
            uint32_t far = graph_edge(g, e)->end[BACKWARD];
            if (!visited_get(&w->visited, far) && order_leader(q->order, far) == component)
                admit(w, far, near.distance + 1);
        }
    }
}

static int step_order(const void *left, const void *right)
{
    const struct cycle_step *a = left;
    const struct cycle_step *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return slice_compare(a->name, b->name);
}

static void plan_steps(const struct cycles_query *q, struct cycles_scratch *w, uint32_t at)
{
    const struct graph *g = q->graph;
    struct cycle_node *here = &w->nodes.items[at];
    here->first_step = (uint32_t)w->steps.count;
    for (uint32_t e = graph_first(g, here->node, FORWARD); e; e = graph_edge(g, e)->next[FORWARD]) {
        uint32_t node = graph_edge(g, e)->end[FORWARD];
        uint32_t visit = visited_get(&w->visited, node);
        if (visit && node != here->node)
            VEC_PUSH(w->steps, (struct cycle_step){.name = names_text(q->names, node),
                                                   .distance = w->nodes.items[visit - 1].distance,
                                                   .from = at,
                                                   .to = visit - 1,
                                                   .edge = e});
    }
    here->end_step = (uint32_t)w->steps.count;
    if (here->end_step - here->first_step > 1)
        qsort(&w->steps.items[here->first_step], here->end_step - here->first_step, sizeof *w->steps.items,
              step_order);
}

static void enter(const struct cycles_query *q, struct cycles_scratch *w, uint32_t at, uint32_t by_edge)
{
    if (!w->nodes.items[at].end_step)
        plan_steps(q, w, at);
    w->nodes.items[at].blocked = true;
    VEC_PUSH(w->frames, (struct cycle_frame){.at = at, .step = w->nodes.items[at].first_step});
    VEC_PUSH(w->path, by_edge);
}

/* Unblocks a node, and all that was stuck behind it. */
static void unblock(struct cycles_scratch *w, uint32_t at)
{
    w->nodes.items[at].blocked = false;
    VEC_PUSH(w->unblocking, at);
    while (w->unblocking.count) {
        struct cycle_node *freed = &w->nodes.items[w->unblocking.items[--w->unblocking.count]];
        while (freed->stuck) {
            struct cycle_step *step = &w->steps.items[freed->stuck - 1];
            freed->stuck = step->next_stuck;
            step->stuck = false;
            if (w->nodes.items[step->from].blocked) {
                w->nodes.items[step->from].blocked = false;
                VEC_PUSH(w->unblocking, step->from);
            }
        }
    }
}

/* A node that led nowhere stays blocked until one of its successors unblocks. */
static void leave(struct cycles_scratch *w)
{
    struct cycle_frame done = w->frames.items[--w->frames.count];
    w->path.count--;
    if (done.fruitful) {
        unblock(w, done.at);
        if (w->frames.count)
            w->frames.items[w->frames.count - 1].fruitful = true;
        return;
    }
    for (uint32_t i = w->nodes.items[done.at].first_step; i < done.step; i++) {
        struct cycle_step *step = &w->steps.items[i];
        if (!step->stuck) {
            step->stuck = true;
            step->next_stuck = w->nodes.items[step->to].stuck;
            w->nodes.items[step->to].stuck = i + 1;
        }
    }
}

void cycles_list(const struct cycles_query *query, struct cycles_scratch *scratch)
{
    const struct graph_edge *closing = graph_edge(query->graph, query->edge);
    if (closing->end[FORWARD] == closing->end[BACKWARD]) {
        query->found(query->context, &query->edge, 1);
        return;
    }
    measure_distances(query, scratch, closing->end[FORWARD], closing->end[BACKWARD]);
    enter(query, scratch, visited_get(&scratch->visited, closing->end[FORWARD]) - 1, query->edge);

    for (uint32_t wanted = query->limit; wanted > 0 && scratch->frames.count > 0;) {
        struct cycle_frame *top = &scratch->frames.items[scratch->frames.count - 1];
        if (top->step == scratch->nodes.items[top->at].end_step) {
            leave(scratch);
            continue;
        }
        struct cycle_step step = scratch->steps.items[top->step++];
        if (step.to == 0) {
            top->fruitful = true;
            VEC_PUSH(scratch->path, step.edge);
            query->found(query->context, scratch->path.items, scratch->path.count);
            scratch->path.count--;
            wanted--;
        } else if (!scratch->nodes.items[step.to].blocked) {
            enter(query, scratch, step.to, step.edge);
        }
    }
    VEC_RECYCLE(scratch->nodes);
    VEC_RECYCLE(scratch->steps);
    VEC_RECYCLE(scratch->frames);
    VEC_RECYCLE(scratch->path);
    VEC_RECYCLE(scratch->unblocking);
}
