#include "core/session/sealing.h"

#include <inttypes.h>

#include "core/base/instant.h"
#include "core/base/sort.h"
#include "core/graph/scc.h"
#include "core/merkle/tree.h"
#include "core/session/chain.h"
#include "core/session/checks.h"
#include "core/session/reachability.h"

static void *scratch_array(const struct session *s, size_t count, size_t size)
{
    return arena_alloc(&s->engine->scratch, count, size);
}

static void *scratch_zeros(const struct session *s, size_t count, size_t size)
{
    return memset(scratch_array(s, count, size), 0, count * size);
}

/* Ids on their way into an advisory, each tagged with the position of its record or rule, or 0. */
struct id_list {
    struct sort_item *items;
    size_t count;
};

static struct id_list id_list_new(const struct session *s, size_t capacity)
{
    return (struct id_list){scratch_array(s, capacity, sizeof(struct sort_item)), 0};
}

static void id_list_add(struct id_list *list, struct slice id, uint32_t position)
{
    list->items[list->count++] = (struct sort_item){.text = id, .tag = position};
}

/* Both lists are sorted already. They may be the same list. */
static void raise_lists(struct session *s, enum check check, struct id_list records, struct id_list entries)
{
    struct slice *ids = scratch_array(s, records.count, sizeof *ids);
    for (size_t i = 0; i < records.count; i++)
        ids[i] = records.items[i].text;
    uint32_t *positions = scratch_array(s, entries.count, sizeof *positions);
    size_t count = 0;
    for (size_t i = 0; i < entries.count; i++)
        if (entries.items[i].tag)
            positions[count++] = entries.items[i].tag;
    raise_advisory(s, &(struct evidence){check, GRAPH_NONE, {ids, records.count}, positions, count});
}

static const char *plural(size_t count, const char *one, const char *many)
{
    return count == 1 ? one : many;
}

static bool starts_chain(const struct session *s, uint32_t position)
{
    return slot_at(s, position)->record && !chain_previous(s, position);
}

static void check_chain_gap(struct session *s)
{
    size_t orphans = 0;
    for (uint32_t position = 1; position <= s->slots.count; position++)
        orphans += slot_at(s, position)->prev_hash && starts_chain(s, position);
    if (orphans == 0)
        return;

    uint32_t *starts = scratch_zeros(s, s->names.list.count, sizeof *starts); /* By task. */
    for (uint32_t position = 1; position <= s->slots.count; position++)
        starts[slot_at(s, position)->task] += starts_chain(s, position);
    struct id_list gaps = id_list_new(s, orphans);
    for (uint32_t position = 1; position <= s->slots.count; position++) {
        const struct slot *slot = slot_at(s, position);
        if (slot->prev_hash && starts_chain(s, position) && starts[slot->task] > 1)
            id_list_add(&gaps, slot_id(s, position), position);
    }
    if (gaps.count == 0)
        return;
    gaps.count = sort_distinct(gaps.items, gaps.count);
    buf_printf(raise_sentence(s),
               "%zu %s a prev_hash that no record in the session has, where a task's chain should be "
               "unbroken: records may be lost.",
               gaps.count, plural(gaps.count, "record has", "records have"));
    raise_lists(s, CHECK_CHAIN_GAP, gaps, gaps);
}

static void check_dangling_reference(struct session *s)
{
    if (s->waiting_refs == 0)
        return;
    struct id_list missing = id_list_new(s, s->waiting_refs);
    for (uint32_t name = 0; name < s->names.list.count; name++)
        if (!s->names.list.items[name].known && s->names.list.items[name].link)
            id_list_add(&missing, names_text(&s->names, name), 0);
    struct id_list citing = id_list_new(s, s->slots.count);
    for (uint32_t position = 1; position <= s->slots.count; position++) {
        uint32_t i = slot_at(s, position)->first_ref;
        while (i < slot_refs_end(s, position) && name_holder(s, s->refs.items[i]))
            i++;
        if (i < slot_refs_end(s, position))
            id_list_add(&citing, slot_id(s, position), position);
    }
    missing.count = sort_distinct(missing.items, missing.count);
    citing.count = sort_distinct(citing.items, citing.count);
    buf_printf(raise_sentence(s),
               "%zu cited %s not come when the session was sealed; every ref should name a record, rule or "
               "claim of the session.",
               missing.count, plural(missing.count, "id had", "ids had"));
    raise_lists(s, CHECK_DANGLING_REFERENCE, missing, citing);
}

static void check_count_mismatch(struct session *s)
{
    uint32_t count = s->summary.record_count;
    if (!s->last_expected || s->last_expected == count)
        return;
    buf_printf(raise_sentence(s),
               "The session was sealed with %" PRIu32 " %s, but a finalize expected %" PRIu32 ".", count,
               plural(count, "record", "records"), s->last_expected);
    raise_advisory(s, &(struct evidence){.check = CHECK_COUNT_MISMATCH});
}

static void check_unreachable_required(struct session *s, struct reach_map map)
{
    struct id_list unmet = id_list_new(s, s->required.count);
    for (size_t at = 0; at < s->required.size;) {
        struct slice id = slice_of(s->required.text + at);
        uint32_t holder = id_holder(s, id);
        if (!holder || !map.action[slot_at(s, holder)->node])
            id_list_add(&unmet, id, slice_starts(id, CLAIM_PREFIX) ? 0 : holder);
        at += id.len + 1;
    }
    if (unmet.count == 0)
        return;
    unmet.count = sort_distinct(unmet.items, unmet.count);
    buf_printf(raise_sentence(s),
               "%zu required %s missing or outside action reach; an action should rest on each.", unmet.count,
               plural(unmet.count, "id is", "ids are"));
    raise_lists(s, CHECK_UNREACHABLE_REQUIRED, unmet, unmet);
}

static uint32_t cyclic_citation_nodes(const struct session *s)
{
    const struct graph *g = &s->graph;
    if (!s->may_cycle)
        return 0;
    uint32_t *component = scratch_array(s, g->nodes.count, sizeof *component);
    scc_of_graph(g, &s->engine->scratch, component);
    bool *cyclic = scratch_zeros(s, g->nodes.count, sizeof *cyclic);
    uint32_t count = 0;
    for (uint32_t e = 1; e <= g->edges.count; e++) {
        const uint32_t *end = graph_edge(g, e)->end;
        if (component[end[FORWARD]] == component[end[BACKWARD]] && !cyclic[end[FORWARD]]) {
            cyclic[end[FORWARD]] = true;
            count++;
        }
    }
    return count;
}

static void add_roots(const struct session *s, struct seal *seal)
{
    struct hash *leaves = scratch_array(s, s->slots.count, sizeof *leaves);
    for (uint32_t i = 0; i < s->slots.count; i++)
        leaves[i] = s->slots.items[i].leaf;
    seal->log_root = tree_log_root(leaves, s->slots.count);

    size_t count = 0;
    for (uint32_t i = 0; i < s->slots.count; i++)
        if (s->slots.items[i].record)
            leaves[count++] = chain_hash_at(s, s->slots.items[i].hash)->value;
    seal->root = tree_sorted_root(leaves, count);
}

struct seal sealing_run(struct session *s, int64_t instant)
{
    check_chain_gap(s);
    check_dangling_reference(s);
    check_count_mismatch(s);
    struct reach_map map = reach_map_of(s, &s->engine->scratch);
    check_unreachable_required(s, map);

    struct seal seal = {
        .v = SEAL_VERSION,
        .tenant = s->summary.tenant,
        .session_id = s->summary.session_id,
        .policy = s->engine->policy_hash,
        .finalized_at = instant_or_none(instant),
        .record_count = s->summary.record_count,
        .log_size = s->slots.count,
        .advisory_count = raise_total(s),
        .cyclic_nodes = cyclic_citation_nodes(s) + s->chain.cyclic_nodes,
    };
    for (uint32_t i = 0; i < s->slots.count; i++) {
        if (s->slots.items[i].member) {
            enum reach reach = reach_of_member(map, &s->slots.items[i]);
            seal.dead += reach == REACH_DEAD;
            seal.profile_delivered += reach == REACH_PROFILE;
        }
    }
    add_roots(s, &seal);
    return seal;
}
