#include "worker/pipeline/batch.h"

struct item *batch_item(struct batch *b)
{
    struct item *item = arena_alloc(&b->arena, 1, sizeof *item);
    *item = (struct item){0};
    return item;
}

static uint32_t group_of(struct batch *b, const struct event *e)
{
    uint64_t hash = table_hash(table_hash(b->seed, e->tenant), e->session_id);
    uint32_t index;
    for (struct table_probe p = table_probe(&b->by_name, hash); table_next(&p, &index);) {
        const struct group *g = &b->groups.items[index];
        if (slice_equal(g->session_id, e->session_id) && slice_equal(g->tenant, e->tenant))
            return index;
    }
    index = (uint32_t)b->groups.count;
    VEC_PUSH(b->groups, (struct group){e->tenant, e->session_id, hash});
    table_add(&b->by_name, hash, index);
    return index;
}

void batch_add(struct batch *b, struct item *item)
{
    item->index = (uint32_t)b->items.count;
    if (item->kind == ITEM_EVENT)
        item->group = group_of(b, &item->event);
    VEC_PUSH(b->items, item);
}

void batch_reset(struct batch *b)
{
    arena_reset(&b->arena);
    b->items.count = 0;
    b->groups.count = 0;
    table_clear(&b->by_name);
}

void batch_free(struct batch *b)
{
    arena_free(&b->arena);
    free(b->items.items);
    free(b->groups.items);
    table_free(&b->by_name);
    *b = (struct batch){0};
}
