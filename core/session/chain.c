#include "core/session/chain.h"

#include <assert.h>

#include "core/session/checks.h"

static uint32_t intern_hash(struct session *s, const struct hash *value)
{
    uint64_t key = hash_key(s, value);
    uint32_t number;
    for (struct table_probe p = table_probe(&s->chain.index, key); table_next(&p, &number);)
        if (hash_equal(&chain_hash_at(s, number)->value, value))
            return number;
    SMALL_VEC_PUSH(s->chain.hashes, (struct chain_hash){.value = *value});
    table_add(&s->chain.index, key, s->chain.hashes.count);
    return s->chain.hashes.count;
}

uint32_t chain_add_record(struct session *s, const struct event *e)
{
    uint32_t position = s->entries.count;
    struct log_entry *entry = entry_at(s, position);
    /* Most records follow the one before, and need no look-up. */
    uint32_t latest = s->last_record ? entry_at(s, s->last_record)->hash : 0;
    if (!hash_is_zero(&e->prev_hash))
        entry->prev_hash = latest && hash_equal(&chain_hash_at(s, latest)->value, &e->prev_hash)
                               ? latest
                               : intern_hash(s, &e->prev_hash);
    entry->hash = intern_hash(s, &e->hash);

    struct chain_hash *own = chain_hash_at(s, entry->hash);
    if (own->known)
        return 0;
    uint32_t queue = own->link;
    own->known = true;
    own->link = position;
    return queue;
}

/* The first record with the task and prev_hash of the one at `position`, which may be itself. */
static uint32_t first_follower(struct session *s, uint32_t position)
{
    const struct log_entry *entry = entry_at(s, position);
    struct chain_hash *previous = chain_hash_at(s, entry->prev_hash);
    if (!previous->follower)
        previous->follower = position;
    if (entry_at(s, previous->follower)->task == entry->task)
        return previous->follower;

    const uint32_t pair[] = {entry->task, entry->prev_hash};
    uint64_t key = table_hash(s->engine->seed, (struct slice){(const char *)pair, sizeof pair});
    uint32_t first;
    for (struct table_probe p = table_probe(&s->chain.followers, key); table_next(&p, &first);)
        if (entry_at(s, first)->task == entry->task && entry_at(s, first)->prev_hash == entry->prev_hash)
            return first;
    table_add(&s->chain.followers, key, position);
    return position;
}

uint32_t chain_find_fork(struct session *s)
{
    uint32_t position = s->entries.count;
    if (!entry_at(s, position)->prev_hash)
        return 0;
    uint32_t first = first_follower(s, position);
    if (first == position || entry_at(s, first)->forked)
        return 0;
    entry_at(s, first)->forked = true;
    return first;
}

/* The record that following prev_hash ends at, or that closed the cycle it runs into. With path halving. */
static uint32_t chain_end(struct session *s, uint32_t position)
{
    for (struct log_entry *entry = entry_at(s, position); entry->ancestor; entry = entry_at(s, position)) {
        uint32_t farther = entry_at(s, entry->ancestor)->ancestor;
        if (farther)
            entry->ancestor = farther;
        position = entry->ancestor;
    }
    return position;
}

void chain_add_edge(struct session *s, uint32_t from, uint32_t to)
{
    assert(!entry_at(s, from)->ancestor);
    uint32_t end = chain_end(s, to);
    if (end != from) {
        entry_at(s, from)->ancestor = end;
        return;
    }
    /* A record is on one cycle at most, so these walks add up to O(records). */
    VEC(struct slice) cycle = {0};
    VEC_PUSH(cycle, entry_id(s, from));
    for (uint32_t at = to; at != from; at = chain_previous(s, at))
        VEC_PUSH(cycle, entry_id(s, at));
    s->chain.cyclic_nodes += (uint32_t)cycle.count;
    if (advisories_left(s, CHECK_CIRCULAR_LOGIC))
        raise_cycle(s, GRAPH_CHAIN, cycle.items, cycle.items, cycle.count);
    free(cycle.items);
}

size_t chain_bytes(const struct chain *c)
{
    return SMALL_VEC_BYTES(c->hashes) + heap_bytes(table_bytes(&c->index)) +
           heap_bytes(table_bytes(&c->followers));
}

void chain_free(struct chain *c)
{
    free(c->hashes.items);
    table_free(&c->index);
    table_free(&c->followers);
}
