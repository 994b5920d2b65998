#include "core/session/checks.h"

#include "core/base/canonical_json.h"

static size_t listed(size_t count)
{
    return count < ADVISORY_MAX_LISTED ? count : ADVISORY_MAX_LISTED;
}

uint32_t raise_total(const struct session *s)
{
    uint32_t total = 0;
    for (enum check check = 0; check < CHECK_COUNT; check++)
        total += s->summary.advisory_counts[check];
    return total;
}

static struct hash decision_hash(const struct session *s, const struct evidence *evidence)
{
    struct buf *text = &s->engine->json;
    text->len = 0;
    buf_printf(text, "Sentinel||%s||{", check_name(evidence->check));
    canonical_text(text, "graph", slice_of(graph_kind_name(evidence->graph)));
    canonical_list(text, "records", evidence->records);
    canonical_text(text, "session_id", s->summary.session_id);
    canonical_text(text, "tenant", s->summary.tenant);
    buf_text(text, "}||WARN");
    struct hash hash = hash_of(text->data, text->len);
    if (text->capacity > EVENT_MAX_ITEMS)
        buf_free(text);
    return hash;
}

static struct slice common_layer(const struct session *s, const struct evidence *evidence)
{
    const struct slice none = {0};
    if (evidence->entry_count == 0)
        return none;
    uint32_t name = slot_at(s, evidence->entries[0])->layer;
    for (size_t i = 1; i < evidence->entry_count; i++)
        if (slot_at(s, evidence->entries[i])->layer != name)
            return none;
    struct slice layer = names_text(&s->names, name);
    const struct event *raiser = s->engine->event;
    bool layered = raiser->kind == EVENT_RECORD || raiser->kind == EVENT_RULE;
    return layered && !slice_equal(raiser->layer, layer) ? none : layer;
}

void raise_advisory(struct session *s, const struct evidence *evidence)
{
    struct engine *engine = s->engine;
    if (!raise_room(s, evidence->check))
        return;
    s->summary.advisory_counts[evidence->check]++;

    size_t record_count = listed(evidence->records.count);
    struct slice *records = arena_alloc(&engine->results, record_count, sizeof *records);
    for (size_t i = 0; i < record_count; i++)
        records[i] = evidence->records.items[i];
    size_t entry_count = listed(evidence->entry_count);
    struct slice *entries = arena_alloc(&engine->results, entry_count, sizeof *entries);
    for (size_t i = 0; i < entry_count; i++)
        entries[i] = slot_id(s, evidence->entries[i]);

    struct advisory advisory = {
        .check = evidence->check,
        .graph = evidence->graph,
        .tenant = s->summary.tenant,
        .session_id = s->summary.session_id,
        .number = raise_total(s),
        .position = s->summary.entry_count,
        .agent_id = engine->event->agent_id,
        .records = {records, record_count},
        .entries = {entries, entry_count},
        .length = (uint32_t)evidence->records.count,
        .recommendation = arena_copy(&engine->results, buf_slice(&engine->sentence)),
        .decision_hash = decision_hash(s, evidence),
        .limit_reached = raise_room(s, evidence->check) == 0,
        .layer = common_layer(s, evidence),
    };
    VEC_PUSH(engine->advisories, advisory);
}

void raise_on_entries(struct session *s, enum check check, const uint32_t *entries, size_t count)
{
    struct slice *ids = arena_alloc(&s->engine->scratch, count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = slot_id(s, entries[i]);
    raise_advisory(s, &(struct evidence){check, GRAPH_NONE, {ids, count}, entries, count});
}

/* The node that a member's edges start from. */
static struct slice node_of(const struct session *s, enum graph_kind graph, uint32_t position)
{
    const struct slot *slot = slot_at(s, position);
    return names_text(&s->names, graph == GRAPH_CHAIN ? slot->id : slot->node);
}

void raise_cycle(struct session *s, enum graph_kind graph, const uint32_t *makers, size_t length)
{
    size_t start = 0;
    for (size_t i = 1; i < length; i++)
        if (slice_compare(node_of(s, graph, makers[i]), node_of(s, graph, makers[start])) < 0)
            start = i;
    /* Not from the scratch arena, which would hold every cycle of the entry at once. */
    struct slice *nodes = mem_new(length, sizeof *nodes);
    uint32_t *entries = mem_new(length, sizeof *entries);
    for (size_t i = 0; i < length; i++) {
        entries[i] = makers[(start + i) % length];
        nodes[i] = node_of(s, graph, entries[i]);
    }

    /* Colibri's sentence, which says "citation graph" of a chain too. */
    struct buf *sentence = raise_sentence(s);
    buf_printf(sentence, "Cycle of length %zu detected in citation graph: ", length);
    for (size_t i = 0; i < listed(length); i++) {
        buf_add(sentence, nodes[i]);
        buf_text(sentence, " → ");
    }
    if (listed(length) < length)
        buf_text(sentence, "… → ");
    buf_add(sentence, nodes[0]);

    raise_advisory(s, &(struct evidence){CHECK_CIRCULAR_LOGIC, graph, {nodes, length}, entries, length});
    free(nodes);
    free(entries);
}
