/* Tarjan's algorithm (1972), with its recursion on a stack of our own. */
#include "core/graph/scc.h"

#include <assert.h>

#include "core/base/arena.h"
#include "core/graph/graph.h"

#define UNSEEN UINT32_C(0)
#define FINISHED UINT32_MAX

struct frame {
    uint32_t node, edge;
    uint32_t low; /* The smallest rank that the search has reached from here. */
};

struct tarjan {
    const struct graph *graph;
    uint32_t *rank;  /* A node's place in `stack`, from 1, or one of the two values above. */
    uint32_t *stack; /* The nodes that are seen and have no component yet. */
    struct frame *frames;
    uint32_t stack_count, depth, components;
};

static void enter(struct tarjan *t, uint32_t node)
{
    t->stack[t->stack_count++] = node;
    t->rank[node] = t->stack_count;
    t->frames[t->depth++] = (struct frame){node, graph_first(t->graph, node, FORWARD), t->stack_count};
}

static void leave(struct tarjan *t, uint32_t *component)
{
    struct frame done = t->frames[--t->depth];
    if (done.low < t->rank[done.node]) {
        struct frame *parent = &t->frames[t->depth - 1];
        parent->low = done.low < parent->low ? done.low : parent->low;
        return;
    }
    while (t->stack_count >= done.low) {
        uint32_t node = t->stack[--t->stack_count];
        t->rank[node] = FINISHED;
        component[node] = t->components;
    }
    t->components++;
}

uint32_t scc_of_graph(const struct graph *g, struct arena *scratch, uint32_t *component)
{
    uint32_t count = g->nodes.count;
    struct tarjan t = {
        .graph = g,
        .rank = memset(arena_alloc(scratch, count, sizeof *t.rank), 0, count * sizeof *t.rank),
        .stack = arena_alloc(scratch, count, sizeof *t.stack),
        .frames = arena_alloc(scratch, count, sizeof *t.frames),
    };
    for (uint32_t root = 0; root < count; root++) {
        if (t.rank[root] == UNSEEN)
            enter(&t, root);
        while (t.depth > 0) {
            struct frame *top = &t.frames[t.depth - 1];
            if (!top->edge) {
                leave(&t, component);
                continue;
            }
            const struct graph_edge *edge = graph_edge(g, top->edge);
            top->edge = edge->next[FORWARD];
            uint32_t rank = t.rank[edge->end[FORWARD]];
            if (rank == UNSEEN)
                enter(&t, edge->end[FORWARD]);
            else if (rank < top->low)
                top->low = rank;
        }
    }
    assert(t.stack_count == 0);
    return t.components;
}

uint32_t scc_of_arcs(uint32_t node_count, const struct arc *arcs, size_t arc_count, uint32_t *component)
{
    SCOPED_ARENA(scratch);
    struct graph g = {0};
    graph_grow(&g, node_count);
    for (size_t i = 0; i < arc_count; i++)
        graph_append(&g, arcs[i].from, arcs[i].to, 0);
    uint32_t components = scc_of_graph(&g, &scratch, component);
    graph_free(&g);
    return components;
}
