#include "core/graph/order_list.h"

#include <assert.h>

/* The gap between nodes added at either end. Halving what is left there would run out in 63 steps. */
#define END_STRIDE (UINT64_C(1) << 38)

void order_list_grow(struct order_list *l, uint32_t count)
{
    SMALL_VEC_RESERVE(l->places, count);
    while (l->places.count < count)
        l->places.items[l->places.count++] = (struct order_list_node){0};
}

static uint32_t *link_after(struct order_list *l, uint32_t node)
{
    return node == ORDER_LIST_END ? &l->first : &l->places.items[node].after;
}

static uint32_t *link_before(struct order_list *l, uint32_t node)
{
    return node == ORDER_LIST_END ? &l->last : &l->places.items[node].before;
}

static void join(struct order_list *l, uint32_t left, uint32_t right)
{
    *link_after(l, left) = right;
    *link_before(l, right) = left;
}

/* Labels the `count` nodes between `left` and `right`, unless that would leave gaps of `least` or less. */
static bool relabel(struct order_list *l, uint32_t left, uint32_t right, uint64_t count, uint64_t least)
{
    uint64_t low = left == ORDER_LIST_END ? 0 : order_list_label(l, left);
    uint64_t high = right == ORDER_LIST_END ? UINT64_MAX : order_list_label(l, right);
    uint64_t step = (high - low) / (count + 1);
    if (step <= least)
        return false;
    if (step > END_STRIDE && (left == ORDER_LIST_END || right == ORDER_LIST_END)) {
        step = END_STRIDE;
        if (left == ORDER_LIST_END)
            low = right == ORDER_LIST_END ? high / 2 - step * (count / 2) : high - step * (count + 1);
    }
    for (uint32_t node = *link_after(l, left); node != right; node = l->places.items[node].after) {
        low += step;
        l->places.items[node].label = low;
    }
    return true;
}

void order_list_insert(struct order_list *l, uint32_t anchor, const uint32_t *nodes, size_t count)
{
    uint32_t left = anchor;
    uint32_t right = *link_after(l, anchor);
    for (size_t i = 0; i < count; i++) {
        assert(!order_list_label(l, nodes[i]));
        join(l, anchor, nodes[i]);
        anchor = nodes[i];
    }
    join(l, anchor, right);

    /* The loop terminates: 64 bits leave the whole list gaps far wider than it is long. */
    for (uint64_t window = count, least = 0; !relabel(l, left, right, window, least); least = window * 64) {
        for (uint64_t more = window / 2 + 1; more > 0; more--) {
            if (left != ORDER_LIST_END) {
                left = l->places.items[left].before;
                window++;
            }
            if (right != ORDER_LIST_END) {
                right = l->places.items[right].after;
                window++;
            }
        }
    }
}

void order_list_remove(struct order_list *l, uint32_t node)
{
    struct order_list_node *place = &l->places.items[node];
    assert(place->label);
    join(l, place->before, place->after);
    place->label = 0;
}
