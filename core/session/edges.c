#include "core/session/edges.h"

#include <assert.h>

#include "core/session/chain.h"
#include "core/session/checks.h"

static void raise_citation_cycle(void *context, const uint32_t *edges, size_t length)
{
    struct session *s = context;
    uint32_t *makers = mem_new(length, sizeof *makers);
    for (size_t i = 0; i < length; i++)
        makers[i] = graph_edge(&s->graph, edges[i])->maker;
    raise_cycle(s, GRAPH_CITATION, makers, length);
    free(makers);
}

/* Whether the newest edge lies on a cycle. Without an order and without room to report, it does not look. */
static bool closes_cycle(struct session *s, uint32_t from, uint32_t to)
{
    bool possible = graph_first(&s->graph, from, BACKWARD) && graph_first(&s->graph, to, FORWARD);
    if (possible && !s->may_cycle) {
        s->may_cycle = !union_find_is_forest(&s->union_find, &s->graph);
        possible = s->may_cycle;
    }
    if (!s->order && possible && raise_room(s, CHECK_CIRCULAR_LOGIC))
        s->order = order_new(&s->graph, &s->engine->scratch);
    return s->order && order_add(s->order, &s->graph, from, to, &s->engine->ordering);
}

/* The member at `position` rests on the known id `name`. */
static void cite(struct session *s, uint32_t position, uint32_t name)
{
    struct engine *engine = s->engine;
    uint32_t from = slot_at(s, position)->node;
    uint32_t to = slot_at(s, name_holder(s, name))->node;
    if (!ref_is_edge(s, position, name) || !graph_add(&s->graph, engine->seed, from, to, position) ||
        !closes_cycle(s, from, to))
        return;

    uint32_t room = raise_room(s, CHECK_CIRCULAR_LOGIC);
    uint32_t per_edge = (uint32_t)engine->policy.cycles_per_edge;
    struct cycles_query query = {
        .graph = &s->graph,
        .order = s->order,
        .names = &s->names,
        .edge = s->graph.edges.count,
        .limit = room < per_edge ? room : per_edge,
        .found = raise_citation_cycle,
        .context = s,
    };
    if (room)
        cycles_list(&query, &engine->listing);
    if (!raise_room(s, CHECK_CIRCULAR_LOGIC)) {
        order_free(s->order);
        s->order = NULL;
    }
}

static void follow(struct session *s, uint32_t position, uint32_t previous)
{
    if (s->engine->policy.chain_is_citation)
        cite(s, position, slot_at(s, previous)->id);
    else
        chain_add_edge(s, position, previous);
}

/* Gives a name to the newest entry, unless it has a holder. Returns the queue that waited for it. */
static uint32_t hold(struct session *s, uint32_t name)
{
    struct name *held = &s->names.list.items[name];
    if (held->known)
        return 0;
    uint32_t queue = held->link;
    held->known = true;
    held->link = s->slots.count;
    return queue;
}

static void release_waiting(struct session *s, uint32_t queue, uint32_t name)
{
    while (queue) {
        s->waiting_refs--;
        cite(s, pending_edges_take(&s->pending_edges, &queue), name);
    }
}

static bool has_type(struct slices types, struct slice type)
{
    return types.count && bsearch(&type, types.items, types.count, sizeof type, slice_order);
}

/* A record mostly has the task and layer of the one before, and cites it, so `likely` saves many look-ups. */
static uint32_t intern_label(struct session *s, struct slice text, uint32_t likely)
{
    if (likely != NAME_NONE && slice_equal(names_text(&s->names, likely), text))
        return likely;
    return names_intern(&s->names, s->engine->seed, text);
}

static uint32_t intern_claim(struct session *s, struct slice claim)
{
    struct buf *id = &s->engine->json;
    id->len = 0;
    buf_add(id, CLAIM_PREFIX);
    buf_add(id, claim);
    return names_intern(&s->names, s->engine->seed, buf_slice(id));
}

/* Takes in every text of the event. Advisories point into the names, which must not move after this. */
static void describe(struct session *s, const struct event *e, struct slot *slot)
{
    const struct policy *policy = &s->engine->policy;
    const struct slot *latest = s->last_record ? slot_at(s, s->last_record) : NULL;
    slot->member = true;
    slot->record = e->kind == EVENT_RECORD;
    slot->node = slot->record && e->claim.len ? intern_claim(s, e->claim) : slot->id;
    slot->layer = intern_label(s, e->layer, latest ? latest->layer : NAME_NONE);
    slot->by_design = has_type(policy->unreachable_by_design, slot->record ? e->type : SLICE("rule"));
    if (slot->record) {
        slot->task = intern_label(s, e->task_id, latest ? latest->task : NAME_NONE);
        slot->action = has_type(policy->action_types, e->type);
    }
    SMALL_VEC_RESERVE(s->refs, s->refs.count + e->refs.count);
    for (size_t i = 0; i < e->refs.count; i++)
        s->refs.items[s->refs.count++] =
            intern_label(s, e->refs.items[i], latest && i == 0 ? latest->id : NAME_NONE);
    graph_grow(&s->graph, s->names.list.count);
}

void edges_add_member(struct session *s, const struct event *e, uint32_t id)
{
    assert(!name_holder(s, id));
    uint32_t position = s->slots.count;
    struct slot *slot = slot_at(s, position);
    slot->id = id;
    describe(s, e, slot);
    uint32_t id_queue = hold(s, id);
    uint32_t claim_queue = hold(s, slot->node);
    uint32_t hash_queue = slot->record ? chain_enter(s, e) : 0;

    /* The order of the edges decides which of them reports a cycle. */
    for (uint32_t i = slot->first_ref; i < s->refs.count; i++) {
        struct name *cited = &s->names.list.items[s->refs.items[i]];
        if (cited->known) {
            cite(s, position, s->refs.items[i]);
        } else {
            cited->link = pending_edges_add(&s->pending_edges, cited->link, position);
            s->waiting_refs++;
        }
    }
    if (slot->prev_hash) {
        struct chain_hash *previous = chain_hash_at(s, slot->prev_hash);
        if (previous->known)
            follow(s, position, previous->link);
        else
            previous->link = pending_edges_add(&s->pending_edges, previous->link, position);
    }
    release_waiting(s, id_queue, id);
    release_waiting(s, claim_queue, slot->node);
    while (hash_queue)
        follow(s, pending_edges_take(&s->pending_edges, &hash_queue), position);

    if (slot->record) {
        s->last_record = position;
        s->summary.record_count++;
    }
}
