/* The structures under the cycle search, on inputs large enough to force relabelling and long merges. */
#include "core/graph/order_list.h"
#include "core/graph/scc.h"
#include "core/graph/topological_order.h"
#include "tests/unit/support/draw.h"
#include "tests/unit/support/trial.h"

static void assert_order_list_is(const struct order_list *l, const uint32_t *expected, uint32_t count)
{
    uint32_t node = l->first;
    for (uint32_t i = 0; i < count; i++, node = l->places.items[node].after) {
        assert_int_equal(node, expected[i]);
        assert_true(order_list_label(l, node) > (i ? order_list_label(l, expected[i - 1]) : 0));
    }
    assert_int_equal(node, ORDER_LIST_END);
    assert_int_equal(l->last, expected[count - 1]);
}

static void labels_rise_along_the_order_list_wherever_nodes_are_put(void **state)
{
    (void)state;
    enum {
        COUNT = 3000
    };
    for (uint64_t pattern = 0; pattern < 6; pattern++) {
        uint64_t seed = pattern;
        static uint32_t expected[COUNT];
        struct order_list l = ORDER_LIST_EMPTY;
        order_list_grow(&l, COUNT);
        for (uint32_t n = 0; n < COUNT; n++) {
            const uint32_t places[] = {0, n, n / 2, n > 0, n - (n > 0), draw_below(&seed, n + 1)};
            uint32_t at = places[pattern];
            order_list_insert(&l, at ? expected[at - 1] : ORDER_LIST_END, &n, 1);
            memmove(expected + at + 1, expected + at, (n - at) * sizeof *expected);
            expected[at] = n;
            if (n % 16 == 0 || n < 200)
                assert_order_list_is(&l, expected, n + 1);
        }
        for (uint32_t i = 10; i < COUNT / 2; i++)
            order_list_remove(&l, expected[i]);
        order_list_insert(&l, expected[9], expected + 10, COUNT / 2 - 10);
        assert_order_list_is(&l, expected, COUNT);
        free(l.places.items);
    }
}

/* The edges mostly agree with a hidden order, so that components stay many and merge late. */
static void kept_components_are_those_of_a_search_from_scratch(void **state)
{
    (void)state;
    enum {
        NODES = 300,
        EDGES = 900
    };
    struct order_scratch scratch = {0};
    for (uint64_t round = 1; round <= 40; round++) {
        uint64_t seed = round;
        SCOPED_ARENA(arena);
        uint32_t hidden[NODES], component[NODES];
        draw_order(&seed, hidden, NODES);
        struct graph g = {0};
        graph_grow(&g, NODES);
        struct order *order = NULL;
        for (uint32_t i = 0; i < EDGES; i++) {
            uint32_t low = draw_below(&seed, NODES - 20);
            uint32_t high = low + draw_below(&seed, 20);
            bool against = draw_below(&seed, 100) < round / 2;
            uint32_t from = hidden[against ? low : high], to = hidden[against ? high : low];
            if (!graph_add(&g, round, from, to, 0) || i < round * 10)
                continue;
            order = order ? order : order_new(&g, &arena);
            bool cyclic = order_add(order, &g, from, to, &scratch);
            scc_of_graph(&g, &arena, component);
            arena_reset(&arena);
            assert_int_equal(cyclic, component[from] == component[to]);
        }
        for (uint32_t a = 0; a < NODES; a++)
            for (uint32_t b = 0; b < a; b++)
                assert_int_equal(order_leader(order, a) == order_leader(order, b),
                                 component[a] == component[b]);
        order_free(order);
        graph_free(&g);
    }
    order_scratch_free(&scratch);
}

static void a_parallel_edge_is_refused_at_any_degree(void **state)
{
    (void)state;
    enum {
        NODES = 40
    };
    static bool present[NODES][NODES];
    uint64_t seed = 1;
    struct graph g = {0};
    graph_grow(&g, NODES);
    for (int i = 0; i < 10000; i++) {
        uint32_t from = draw_below(&seed, NODES), to = draw_below(&seed, NODES);
        assert_int_equal(graph_add(&g, 7, from, to, 0), !present[from][to]);
        present[from][to] = true;
    }
    graph_free(&g);
}

static void texts_sort_into_byte_order_and_lose_their_repeats(void **state)
{
    (void)state;
    struct slice texts[] = {SLICE("\xe9"), SLICE("ab"), SLICE("a"), SLICE("\xe9"), SLICE("B"), SLICE("a")};
    const struct slice expected[] = {SLICE("B"), SLICE("a"), SLICE("ab"), SLICE("\xe9")};
    struct slices sorted = slices_sort_unique(texts, COUNT_OF(texts));
    assert_int_equal(sorted.count, COUNT_OF(expected));
    for (size_t i = 0; i < sorted.count; i++)
        assert_true(slice_equal(sorted.items[i], expected[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_rise_along_the_order_list_wherever_nodes_are_put),
        cmocka_unit_test(kept_components_are_those_of_a_search_from_scratch),
        cmocka_unit_test(a_parallel_edge_is_refused_at_any_degree),
        cmocka_unit_test(texts_sort_into_byte_order_and_lose_their_repeats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
