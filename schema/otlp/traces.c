#include "schema/otlp/traces.h"

#include <stdio.h>

#include "core/base/instant.h"
#include "schema/json/fields.h"

/* The attributes that can give each field, the best first. */
static const char *const session_keys[] = {"loopseal.session_id", "session.id", "gen_ai.conversation.id",
                                           NULL};
static const char *const tenant_keys[] = {"loopseal.tenant", NULL};
static const char *const layer_keys[] = {"loopseal.layer", NULL};
static const char *const claim_keys[] = {"loopseal.claim", NULL};
static const char *const refs_keys[] = {"loopseal.refs", NULL};
static const char *const type_keys[] = {"loopseal.type", NULL};
static const char *const kind_keys[] = {"openinference.span.kind", "gen_ai.operation.name", NULL};
static const char *const agent_keys[] = {"loopseal.agent_id", "gen_ai.agent.name", "gen_ai.agent.id",
                                         "agent.name",        "service.name",      NULL};
static const char *const content_keys[] = {"loopseal.content", "output.value", "gen_ai.output.messages",
                                           "gen_ai.completion", NULL};

static struct slice find_key(struct slices pairs, const char *key)
{
    for (size_t i = pairs.count; i >= 2; i -= 2)
        if (slice_equal(pairs.items[i - 2], slice_of(key)) && pairs.items[i - 1].len)
            return pairs.items[i - 1];
    return (struct slice){0};
}

/* Looks in the span and then in its resource. */
static struct slice find(const struct span *span, const char *const *keys, struct slice otherwise)
{
    for (; *keys; keys++) {
        struct slice value = find_key(span->attributes, *keys);
        if (!value.ptr)
            value = find_key(*span->resource, *keys);
        if (value.ptr)
            return value;
    }
    return otherwise;
}

/* The order depends on the spans alone, and not on how an exporter batched them. */
static int by_end(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    int order = (x->end > y->end) - (x->end < y->end);
    if (order == 0)
        order = slice_compare(x->trace_id, y->trace_id);
    if (order == 0)
        order = slice_compare(x->span_id, y->span_id);
    return order ? order : (x->line > y->line) - (x->line < y->line);
}

static int compare_family(const struct span *span, struct slice trace_id, struct slice parent_id)
{
    int order = slice_compare(span->trace_id, trace_id);
    return order ? order : slice_compare(span->parent_id, parent_id);
}

static int by_parent(const void *a, const void *b)
{
    const struct span *x = *(struct span *const *)a, *y = *(struct span *const *)b;
    int order = compare_family(x, y->trace_id, y->parent_id);
    return order ? order : (x > y) - (x < y);
}

/* Where the children of a span start in by_parent, or with no parent_id, the spans of a trace. */
static size_t family_start(const struct traces *t, struct slice trace_id, struct slice parent_id)
{
    size_t low = 0, high = t->spans.all.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_family(t->by_parent[middle], trace_id, parent_id) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A trace stays whole, in the session that its root names, or else the first other span that names one. */
static void name_trace(struct span **spans, size_t count, struct slice session)
{
    struct slice none = {0}, named = none, tenant = none;
    for (size_t i = 0; i < count && !named.ptr; i++)
        named = find(spans[i], session_keys, none);
    for (size_t i = 0; i < count && !tenant.ptr; i++)
        tenant = find(spans[i], tenant_keys, none);
    for (size_t i = 0; i < count; i++) {
        spans[i]->session_id = named.ptr ? named : session.len ? session : spans[i]->trace_id;
        spans[i]->tenant = tenant.ptr ? tenant : EVENT_DEFAULT;
    }
}

static void arrange(struct traces *t, struct slice session)
{
    size_t count = t->spans.all.count;
    qsort(t->spans.all.items, count, sizeof *t->spans.all.items, by_end);
    t->by_parent = mem_new(count, sizeof *t->by_parent);
    for (size_t i = 0; i < count; i++)
        t->by_parent[i] = &t->spans.all.items[i];
    qsort(t->by_parent, count, sizeof *t->by_parent, by_parent);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && slice_equal(t->by_parent[end]->trace_id, t->by_parent[first]->trace_id))
            end++;
        name_trace(t->by_parent + first, end - first, session);
    }
}

static bool is_in_session_of(const struct traces *t, struct slice trace_id, const struct span *span)
{
    size_t at = family_start(t, trace_id, (struct slice){0});
    const struct span *other = at < t->spans.all.count ? t->by_parent[at] : NULL;
    return other && slice_equal(other->trace_id, trace_id) &&
           slice_equal(other->session_id, span->session_id) && slice_equal(other->tenant, span->tenant);
}

/* loopseal.refs is an array, a string that holds a JSON array, or one id. */
static bool read_own_refs(const struct span *span, struct raw_event *d, struct error *err)
{
    struct slice given = find(span, refs_keys, (struct slice){0});
    if (!slice_starts(given, SLICE("["))) {
        raw_event_set_text(d, FIELD_REFS, given);
        return true;
    }
    struct scanner s = scan_start(given, d->arena, &d->scratch, err);
    json_take_field(d, &s, FIELD_REFS);
    return (!s.failed && scan_finish(&s)) || error_prefix(err, "loopseal.refs");
}

/* Replaces the raw event's refs by the span's children, its links, and then those. */
static void set_refs(const struct traces *t, const struct span *span, struct raw_event *d)
{
    struct value refs = {.shape = SHAPE_LIST};
    struct slice previous = {0};
    for (size_t at = family_start(t, span->trace_id, span->span_id); at < t->spans.all.count; at++) {
        const struct span *child = t->by_parent[at];
        if (compare_family(child, span->trace_id, span->span_id) != 0 || d->items.count > EVENT_MAX_ITEMS)
            break;
        if (child->span_id.len && !slice_equal(child->span_id, previous))
            VEC_PUSH(d->items, child->span_id);
        previous = child->span_id;
    }
    for (size_t i = 0; i < span->links.count; i += 2)
        if (is_in_session_of(t, span->links.items[i], span))
            VEC_PUSH(d->items, span->links.items[i + 1]);
    if (raw_event_has(d, FIELD_REFS)) {
        const struct value *own = &d->values[FIELD_REFS];
        struct slices items = own->shape == SHAPE_TEXT ? (struct slices){&own->text, 1} : own->items;
        for (size_t i = 0; i < items.count; i++)
            VEC_PUSH(d->items, items.items[i]);
        refs.stray = own->stray;
        d->given &= ~(1U << FIELD_REFS);
    }
    raw_event_close(d, &refs);
    raw_event_set(d, FIELD_REFS, &refs);
}

struct pair {
    struct slice key, value;
    size_t order;
};

static int by_key(const void *a, const void *b)
{
    const struct pair *x = a, *y = b;
    int order = slice_compare(x->key, y->key);
    return order ? order : (x->order > y->order) - (x->order < y->order);
}

/* "<trace id>/<span id>" for each link, with commas between. Absent without links. */
static struct slice links_text(const struct span *span, struct raw_event *d)
{
    d->scratch.len = 0;
    for (size_t i = 0; i < span->links.count; i++) {
        buf_text(&d->scratch, i % 2 ? "/" : i ? "," : "");
        buf_add(&d->scratch, span->links.items[i]);
    }
    return d->scratch.len ? arena_copy(d->arena, buf_slice(&d->scratch)) : (struct slice){0};
}

static struct slice time_text(uint64_t nanoseconds, struct arena *arena)
{
    char text[40];
    (void)snprintf(text, sizeof text, "%.19s.%09uZ", instant_text((int64_t)(nanoseconds / 1000000)).text,
                   (unsigned)(nanoseconds % 1000000000));
    return arena_copy(arena, slice_of(text));
}

/* All but what went into other fields. Of a repeated key, the last value counts. */
static void set_attributes(const struct span *span, struct slice content, struct raw_event *d)
{
    const struct pair own[] = {
        {SLICE("otel.name"), span->name, 0},
        {SLICE("otel.end_time"), time_text(span->end, d->arena), 0},
        {SLICE("otel.status_code"), span->status, 0},
        {SLICE("otel.status_description"),
         span->status_message.len ? span->status_message : (struct slice){0}, 0},
        {SLICE("otel.links"), links_text(span, d), 0},
    };
    struct pair *pairs = arena_alloc(d->arena, COUNT_OF(own) + span->attributes.count / 2, sizeof *pairs);
    size_t count = COUNT_OF(own);
    memcpy(pairs, own, sizeof own);
    for (size_t i = 0; i < span->attributes.count; i += 2) {
        struct slice key = span->attributes.items[i], value = span->attributes.items[i + 1];
        if (value.ptr != content.ptr && !slice_starts(key, SLICE("loopseal.")))
            pairs[count++] = (struct pair){key, value, i + 1};
    }
    qsort(pairs, count, sizeof *pairs, by_key);
    struct value attributes = {.shape = SHAPE_MAP};
    for (size_t i = 0; i < count; i++) {
        struct value item = value_text(pairs[i].value);
        if (i + 1 == count || !slice_equal(pairs[i].key, pairs[i + 1].key))
            raw_event_add_pair(d, &attributes, pairs[i].key, &item);
    }
    raw_event_close(d, &attributes);
    raw_event_set(d, FIELD_ATTRIBUTES, &attributes);
}

static bool map_span(const struct traces *t, const struct span *span, struct raw_event *d, struct error *err)
{
    struct slice none = {0};
    if (span->fault)
        return error_reject(err, REJECT_INVALID_FIELD, "in a span, %s", span->fault);
    if (span->bytes > EVENT_MAX_BYTES)
        return error_reject(err, REJECT_TOO_LARGE, "the span has %zu bytes; the limit is %d", span->bytes,
                            EVENT_MAX_BYTES);
    if (!read_own_refs(span, d, err))
        return false;
    struct slice type = span->parent_id.ptr ? find(span, kind_keys, SLICE("span")) : SLICE("decision");
    struct slice content = find(span, content_keys, span->name.ptr ? span->name : SLICE(""));
    raw_event_set_text(d, FIELD_SESSION_ID, span->session_id);
    raw_event_set_text(d, FIELD_TENANT, span->tenant);
    raw_event_set_text(d, FIELD_ID, span->span_id);
    raw_event_set_text(d, FIELD_TYPE, find(span, type_keys, type));
    raw_event_set_text(d, FIELD_TASK_ID, span->trace_id);
    raw_event_set_text(d, FIELD_AGENT_ID, find(span, agent_keys, SLICE("unknown")));
    raw_event_set_text(d, FIELD_TIMESTAMP, time_text(span->start, d->arena));
    raw_event_set_text(d, FIELD_CONTENT, content);
    raw_event_set_text(d, FIELD_CLAIM, find(span, claim_keys, none));
    raw_event_set_text(d, FIELD_LAYER, find(span, layer_keys, none));
    set_refs(t, span, d);
    set_attributes(span, content, d);
    return true;
}

enum step traces_next(struct traces *t, struct slice session, struct raw_event *d, struct arena *arena,
                      int64_t *line, struct error *err)
{
    if (t->next == t->spans.all.count) {
        traces_free(t);
        return STEP_END;
    }
    if (!t->by_parent)
        arrange(t, session);
    const struct span *span = &t->spans.all.items[t->next++];
    *line = span->line;
    raw_event_begin(d, arena, false);
    return map_span(t, span, d, err) ? STEP_FOUND : STEP_REJECTED;
}

void traces_free(struct traces *t)
{
    spans_free(&t->spans);
    free(t->by_parent);
    *t = (struct traces){0};
}
