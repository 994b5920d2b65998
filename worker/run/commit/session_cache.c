#include "worker/run/commit/session_cache.h"

struct cache_slot {
    struct session *session; /* NULL in a free slot, whose `older` is the next free one. */
    size_t bytes;
    uint32_t hash;
    uint32_t older, newer;
};

uint32_t cache_find(const struct cache *c, const struct group *name)
{
    uint32_t slot;
    for (struct table_probe p = table_probe(&c->by_name, name->hash); table_next(&p, &slot);) {
        const struct session_summary *s = session_summary(c->slots.items[slot].session);
        if (slice_equal(s->session_id, name->session_id) && slice_equal(s->tenant, name->tenant))
            return slot;
    }
    return 0;
}

struct session *cache_session(const struct cache *c, uint32_t slot)
{
    return c->slots.items[slot].session;
}

static void take_out(struct cache *c, uint32_t slot)
{
    struct cache_slot *all = c->slots.items, *s = &all[slot];
    all[s->older].newer = s->newer;
    all[s->newer].older = s->older;
    c->bytes -= s->bytes;
}

static void put_in(struct cache *c, uint32_t slot)
{
    struct cache_slot *all = c->slots.items, *s = &all[slot];
    s->older = all[0].older;
    s->newer = 0;
    all[s->older].newer = slot;
    all[0].older = slot;
    s->bytes = session_bytes(s->session) + sizeof *s + 2 * sizeof(struct table_slot);
    c->bytes += s->bytes;
}

uint32_t cache_add(struct cache *c, const struct group *name, struct session *session)
{
    if (c->slots.count == 0)
        VEC_PUSH(c->slots, (struct cache_slot){0});
    uint32_t slot = c->free_slot;
    if (slot) {
        c->free_slot = c->slots.items[slot].older;
    } else {
        slot = (uint32_t)c->slots.count;
        VEC_PUSH(c->slots, (struct cache_slot){0});
    }
    c->slots.items[slot] = (struct cache_slot){.session = session, .hash = (uint32_t)name->hash};
    table_add(&c->by_name, name->hash, slot);
    put_in(c, slot);
    return slot;
}

void cache_touch(struct cache *c, uint32_t slot)
{
    take_out(c, slot);
    put_in(c, slot);
}

void cache_drop(struct cache *c, uint32_t slot)
{
    if (slot == 0)
        return;
    struct cache_slot *s = &c->slots.items[slot];
    take_out(c, slot);
    table_remove(&c->by_name, s->hash, slot);
    session_free(s->session);
    *s = (struct cache_slot){.older = c->free_slot};
    c->free_slot = slot;
}

void cache_trim(struct cache *c, size_t limit)
{
    while (c->bytes > limit && c->by_name.count > 1)
        cache_drop(c, c->slots.items[0].newer);
}

void cache_free(struct cache *c)
{
    for (size_t i = 0; i < c->slots.count; i++)
        session_free(c->slots.items[i].session);
    free(c->slots.items);
    table_free(&c->by_name);
    *c = (struct cache){0};
}
