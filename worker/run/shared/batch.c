#include "worker/run/shared/batch.h"

#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    HOME_BYTES = BATCH_BYTES + HUGE_PAGE, /* The item that fills a batch ends past its size. */
};

/* The committer reads the items out of order, and on small pages nearly each would miss the TLB. Only the
 * pages that are used become resident. */
static void move_in(struct batch *b)
{
    if (!b->home && (b->home = aligned_alloc(HUGE_PAGE, HOME_BYTES)))
        (void)madvise(b->home, HOME_BYTES, MADV_HUGEPAGE);
    if (b->home)
        arena_lend(&b->arena, b->home, HOME_BYTES);
}

struct item *batch_item(struct batch *b)
{
    if (b->arena.size == 0)
        move_in(b);
    struct item *item = arena_alloc(&b->arena, 1, sizeof *item);
    *item = (struct item){0};
    return item;
}

static uint32_t group_of(struct batch *b, const struct event *e)
{
    uint64_t hash = table_hash(
        slice_equal(e->tenant, EVENT_DEFAULT) ? b->seed : table_hash(b->seed, e->tenant), e->session_id);
    uint32_t index;
    for (struct table_probe p = table_probe(&b->by_name, hash); table_next(&p, &index);) {
        const struct group *g = &b->groups.items[index];
        if (slice_equal(g->session_id, e->session_id) && slice_equal(g->tenant, e->tenant))
            return index;
    }
    index = (uint32_t)b->groups.count;
    VEC_PUSH(b->groups, (struct group){.tenant = arena_copy(&b->names, e->tenant),
                                       .session_id = arena_copy(&b->names, e->session_id),
                                       .hash = hash});
    table_add(&b->by_name, hash, index);
    return index;
}

void batch_add(struct batch *b, struct item *item)
{
    item->index = (uint32_t)b->items.count;
    uint32_t group = item->kind == ITEM_EVENT ? group_of(b, &item->event) : 0;
    if (item->kind == ITEM_EVENT) {
        struct group *g = &b->groups.items[group];
        g->events++;
        g->refs += item->event.refs.count;
        g->id_bytes += item->event.id.len;
    }
    VEC_PUSH(b->items, (struct item_ref){item, item->origin.partition, item->kind, group});
}

void batch_reset(struct batch *b)
{
    arena_reset(&b->arena);
    arena_reset(&b->names);
    b->items.count = 0;
    b->groups.count = 0;
    table_clear(&b->by_name);
}

void batch_free(struct batch *b)
{
    arena_free(&b->arena);
    arena_free(&b->names);
    free(b->home);
    free(b->items.items);
    free(b->groups.items);
    table_free(&b->by_name);
    *b = (struct batch){0};
}
