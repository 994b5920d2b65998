#include "core/session/chain.h"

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

uint32_t chain_enter(struct session *s, const struct event *e)
{
    uint32_t position = s->slots.count;
    struct slot *slot = slot_at(s, position);
    /* Most records follow the one before, and need no look-up. */
    uint32_t latest = s->last_record ? slot_at(s, s->last_record)->hash : 0;
    if (!hash_is_zero(&e->prev_hash))
        slot->prev_hash = latest && hash_equal(&chain_hash_at(s, latest)->value, &e->prev_hash)
                              ? latest
                              : intern_hash(s, &e->prev_hash);
    slot->hash = intern_hash(s, &e->hash);

    struct chain_hash *own = chain_hash_at(s, slot->hash);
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
    const struct slot *slot = slot_at(s, position);
    struct chain_hash *previous = chain_hash_at(s, slot->prev_hash);
    if (!previous->follower)
        previous->follower = position;
    if (slot_at(s, previous->follower)->task == slot->task)
        return previous->follower;

    const uint32_t pair[] = {slot->task, slot->prev_hash};
    uint64_t key = table_hash(s->engine->seed, (struct slice){(const char *)pair, sizeof pair});
    uint32_t first;
    for (struct table_probe p = table_probe(&s->chain.followers, key); table_next(&p, &first);)
        if (slot_at(s, first)->task == slot->task && slot_at(s, first)->prev_hash == slot->prev_hash)
            return first;
    table_add(&s->chain.followers, key, position);
    return position;
}

uint32_t chain_note_fork(struct session *s)
{
    uint32_t position = s->slots.count;
    if (!slot_at(s, position)->prev_hash)
        return 0;
    uint32_t first = first_follower(s, position);
    if (first == position || slot_at(s, first)->forked)
        return 0;
    slot_at(s, first)->forked = true;
    return first;
}

/* The record that following prev_hash ends at, or that closed the cycle it runs into. Halves the way. */
static uint32_t chain_end(struct session *s, uint32_t position)
{
    for (struct slot *slot = slot_at(s, position); slot->ancestor; slot = slot_at(s, position)) {
        uint32_t farther = slot_at(s, slot->ancestor)->ancestor;
        if (farther)
            slot->ancestor = farther;
        position = slot->ancestor;
    }
    return position;
}

void chain_add_edge(struct session *s, uint32_t from, uint32_t to)
{
    uint32_t end = chain_end(s, to);
    if (end != from) {
        slot_at(s, from)->ancestor = end;
        return;
    }
    /* A record is on one cycle at most, so these walks add up to O(records). */
    VEC(uint32_t) cycle = {0};
    VEC_PUSH(cycle, from);
    for (uint32_t at = to; at != from; at = chain_previous(s, at))
        VEC_PUSH(cycle, at);
    s->chain.cyclic_nodes += (uint32_t)cycle.count;
    if (raise_room(s, CHECK_CIRCULAR_LOGIC))
        raise_cycle(s, GRAPH_CHAIN, cycle.items, cycle.count);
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
