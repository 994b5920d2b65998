#include "worker/run/commit/session_cache.h"

#include <assert.h>
#include <malloc.h>

#include "worker/os/thread.h"

enum {
    TRIM_BYTES = 16 << 20,
};

/* The first slots are the heads of two rings, each in order of use. */
enum ring {
    RING_ORDINARY,
    RING_OVERSIZE,
    RINGS,
};

struct cache_slot {
    struct cached_session value;
    size_t bytes;
    uint32_t hash;
    uint32_t older, newer; /* In a free slot, `older` is the next free one, or 0. */
};

struct session_cache {
    size_t limit, oversize_limit;
    struct guard guard; /* Over the rest. */
    VEC(struct cache_slot) slots;
    struct table by_name;
    uint32_t free_slot;
    size_t foreign_bytes; /* Evicted for one committer from another since the last malloc_trim. */
    struct cache_size sizes[RINGS];
};

struct session_cache *cache_new(size_t limit, size_t oversize_limit)
{
    struct session_cache *c = mem_new(1, sizeof *c);
    c->limit = limit;
    c->oversize_limit = oversize_limit;
    guard_init(&c->guard);
    for (uint32_t ring = 0; ring < RINGS; ring++)
        VEC_PUSH(c->slots, (struct cache_slot){.older = ring, .newer = ring});
    return c;
}

void cache_free(struct session_cache *c)
{
    if (!c)
        return;
    for (size_t i = 0; i < c->slots.count; i++)
        session_free(c->slots.items[i].value.session);
    free(c->slots.items);
    table_free(&c->by_name);
    guard_destroy(&c->guard);
    free(c);
}

static enum ring ring_of(const struct session_cache *c, size_t bytes)
{
    return bytes > c->limit ? RING_OVERSIZE : RING_ORDINARY;
}

static struct cached_session remove_slot(struct session_cache *c, uint32_t slot)
{
    assert(slot >= RINGS);
    struct cache_slot *all = c->slots.items, s = all[slot];
    all[s.older].newer = s.newer;
    all[s.newer].older = s.older;
    all[slot] = (struct cache_slot){.older = c->free_slot};
    c->free_slot = slot;
    table_remove(&c->by_name, s.hash, slot);
    struct cache_size *size = &c->sizes[ring_of(c, s.bytes)];
    size->bytes -= s.bytes;
    size->sessions--;
    return s.value;
}

struct cached_session cache_take(struct session_cache *c, const struct engine *engine,
                                 const struct batch_session *name)
{
    struct cached_session found = {.engine = engine};
    uint32_t slot;
    guard_lock(&c->guard);
    for (struct table_probe p = table_probe(&c->by_name, name->hash);
         !found.session && table_next(&p, &slot);) {
        const struct cached_session *value = &c->slots.items[slot].value;
        const struct session_summary *s = session_summary(value->session);
        if (value->engine == engine && slice_equal(s->session_id, name->session_id) &&
            slice_equal(s->tenant, name->tenant))
            found = remove_slot(c, slot);
    }
    guard_unlock(&c->guard);
    return found;
}

void cache_put(struct session_cache *c, const struct batch_session *name, struct cached_session value)
{
    size_t bytes = session_bytes(value.session) + sizeof(struct cache_slot) + 2 * sizeof(struct table_slot);
    enum ring ring = ring_of(c, bytes);
    struct cache_size *size = &c->sizes[ring];
    guard_lock(&c->guard);
    while (ring == RING_OVERSIZE ? size->sessions >= c->oversize_limit : size->bytes + bytes > c->limit) {
        uint32_t oldest = c->slots.items[ring].newer;
        if (c->slots.items[oldest].value.engine != value.engine)
            c->foreign_bytes += c->slots.items[oldest].bytes;
        session_free(remove_slot(c, oldest).session);
    }
    bool trim = c->foreign_bytes >= TRIM_BYTES;
    c->foreign_bytes = trim ? 0 : c->foreign_bytes;

    if (!c->free_slot) {
        c->free_slot = (uint32_t)c->slots.count;
        VEC_PUSH(c->slots, (struct cache_slot){0});
    }
    struct cache_slot *all = c->slots.items;
    uint32_t slot = c->free_slot;
    c->free_slot = all[slot].older;
    all[slot] =
        (struct cache_slot){value, bytes, (uint32_t)name->hash, .older = all[ring].older, .newer = ring};
    all[all[ring].older].newer = slot;
    all[ring].older = slot;
    table_add(&c->by_name, name->hash, slot);
    size->bytes += bytes;
    size->sessions++;
    guard_unlock(&c->guard);
    /* glibc keeps freed memory for the thread that allocated it, so each committer could come to hold a whole
     * cache. */
    if (trim)
        malloc_trim(0);
}

struct cache_size cache_size(struct session_cache *c)
{
    guard_lock(&c->guard);
    struct cache_size total = {c->sizes[RING_ORDINARY].bytes + c->sizes[RING_OVERSIZE].bytes,
                               c->by_name.count};
    guard_unlock(&c->guard);
    return total;
}
