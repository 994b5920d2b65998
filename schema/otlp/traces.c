#include "schema/otlp/traces.h"

#include <assert.h>
#include <stdio.h>

#include "schema/otlp/mapping.h"

struct trace {
    struct slice id; /* First, for slice_order. */
    struct slice session, tenant;
    size_t group, last_group; /* Of its first span, and of the last that was new. */
    bool has_root;
    struct span_node **spans; /* By id, and then in order of arrival. */
    size_t count;
    struct trace *all; /* Every trace, by id. */
    size_t all_count;
};

/* A span's place in its trace. The nodes are one array, in order of their spans' ends. */
struct span_node {
    const struct span *span;
    struct trace *trace;
    struct span_node *original; /* The first to arrive with this id, which has the children. */
    struct span_node *parent, *first_child, *next_sibling;
    size_t enter, leave; /* When a depth-first walk did so. An ancestor's interval holds its descendants'. */
};

#define COMPARE(x, y) (((x) > (y)) - ((x) < (y)))

static int by_ids(const struct span *x, const struct span *y)
{
    int order = slice_compare(x->trace_id, y->trace_id);
    order = order ? order : slice_compare(x->span_id, y->span_id);
    return order ? order : COMPARE(x->order, y->order);
}

/* The order depends on the spans alone, and not on how an exporter batched them. */
static int spans_by_end(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    return x->end != y->end ? COMPARE(x->end, y->end) : by_ids(x, y);
}

static int nodes_by_ids(const void *a, const void *b)
{
    return by_ids((*(struct span_node *const *)a)->span, (*(struct span_node *const *)b)->span);
}

static int nodes_by_group(const void *a, const void *b)
{
    const struct span_node *x = *(struct span_node *const *)a, *y = *(struct span_node *const *)b;
    return x->trace->group != y->trace->group ? COMPARE(x->trace->group, y->trace->group) : COMPARE(x, y);
}

static int compare_sessions(const struct trace *x, const struct trace *y)
{
    int order = slice_compare(x->session, y->session);
    return order ? order : slice_compare(x->tenant, y->tenant);
}

static int traces_by_session(const void *a, const void *b)
{
    const struct trace *x = *(struct trace *const *)a, *y = *(struct trace *const *)b;
    int order = compare_sessions(x, y);
    return order ? order : COMPARE(x->group, y->group);
}

static int compare_span_id(const void *id, const void *node)
{
    return slice_compare(*(const struct slice *)id, (*(struct span_node *const *)node)->span->span_id);
}

static struct span_node *find_span(const struct trace *trace, struct slice id)
{
    struct span_node **found =
        id.len ? bsearch(&id, trace->spans, trace->count, sizeof *trace->spans, compare_span_id) : NULL;
    return found ? (*found)->original : NULL;
}

/* True if `x` has the better claim to name its trace: a root has, since its parent's id is the smallest. */
static bool names_first(const struct span_node *x, const struct span_node *y)
{
    int order = y ? slice_compare(x->span->parent_id, y->span->parent_id) : -1;
    return order ? order < 0 : x < y;
}

/* A trace stays whole, in the session that its root names, or else another of its spans. */
static void describe_trace(struct traces *t, struct trace *trace, struct raw_event *raw)
{
    const struct span_node *session_from = NULL, *tenant_from = NULL;
    trace->session = t->settings.session.len ? t->settings.session : trace->id;
    trace->tenant = EVENT_DEFAULT;
    trace->group = SIZE_MAX;
    for (size_t i = 0; i < trace->count; i++) {
        struct span_node *node = trace->spans[i];
        const struct span *span = node->span;
        bool repeat = i > 0 && slice_equal(span->span_id, trace->spans[i - 1]->span->span_id);
        node->trace = trace;
        node->original = repeat ? trace->spans[i - 1]->original : node;
        trace->has_root = trace->has_root || !span->parent_id.ptr;
        if (span->place.group < trace->group)
            trace->group = span->place.group;
        if (!repeat && span->place.group > trace->last_group)
            trace->last_group = span->place.group;

        struct span_context named = span_names(&t->spans, span, raw);
        if (named.session.ptr && names_first(node, session_from)) {
            session_from = node;
            trace->session = named.session;
        }
        if (named.tenant.ptr && names_first(node, tenant_from)) {
            tenant_from = node;
            trace->tenant = named.tenant;
        }
    }
}

/* Within a session, the groups that a trace reaches across become one, as if their files had been joined. */
static void join_groups(struct trace *traces, size_t count)
{
    struct trace **sorted = mem_new(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &traces[i];
    qsort(sorted, count, sizeof *sorted, traces_by_session);
    for (size_t i = 1; i < count; i++) {
        struct trace *before = sorted[i - 1], *trace = sorted[i];
        if (compare_sessions(before, trace) == 0 && trace->group <= before->last_group) {
            trace->group = before->group;
            if (before->last_group > trace->last_group)
                trace->last_group = before->last_group;
        }
    }
    free(sorted);
}

/* Fills `by_id` with the nodes, and gives each its trace. */
static void gather_traces(struct traces *t, struct span_node **by_id, struct raw_event *raw)
{
    size_t count = t->spans.all.count, trace_count = 0;
    qsort(by_id, count, sizeof *by_id, nodes_by_ids);
    for (size_t i = 0; i < count; i++)
        trace_count += i == 0 || !slice_equal(by_id[i]->span->trace_id, by_id[i - 1]->span->trace_id);
    struct trace *all = arena_alloc(&t->spans.arena, trace_count, sizeof *all);
    for (size_t i = 0, first = 0; i < trace_count; first += all[i++].count) {
        struct trace *trace = &all[i];
        *trace = (struct trace){
            .id = by_id[first]->span->trace_id, .spans = by_id + first, .all = all, .all_count = trace_count};
        while (first + trace->count < count &&
               slice_equal(trace->spans[trace->count]->span->trace_id, trace->id))
            trace->count++;
        describe_trace(t, trace, raw);
    }
    join_groups(all, trace_count);
}

/* Without recursion: the input decides how deep a trace is. */
static void number_tree(struct span_node *top, size_t *clock)
{
    for (struct span_node *node = top; node;) {
        if (!node->enter) {
            node->enter = ++*clock;
            node = node->first_child ? node->first_child : node;
        } else {
            node->leave = ++*clock;
            node = node == top ? NULL : node->next_sibling ? node->next_sibling : node->parent;
        }
    }
}

/* Returns how many spans name a parent that is not there. */
static size_t link_parents(struct span_node *nodes, size_t count)
{
    size_t absent = 0, clock = 0;
    for (struct span_node *node = nodes + count; node-- > nodes;) {
        node->parent = find_span(node->trace, node->span->parent_id);
        if (node->parent) {
            node->next_sibling = node->parent->first_child;
            node->parent->first_child = node;
        }
        absent += !node->parent && node->span->parent_id.len && node == node->original;
    }
    for (size_t i = 0; i < count; i++)
        if (!nodes[i].parent)
            number_tree(&nodes[i], &clock);
    return absent;
}

static void arrange(struct traces *t, struct raw_event *raw)
{
    size_t count = t->spans.all.count;
    qsort(t->spans.all.items, count, sizeof *t->spans.all.items, spans_by_end);
    struct span_node *nodes = arena_alloc(&t->spans.arena, count, sizeof *nodes);
    struct span_node **by_id = arena_alloc(&t->spans.arena, count, sizeof *by_id);
    t->order = arena_alloc(&t->spans.arena, count, sizeof *t->order);
    for (size_t i = 0; i < count; i++) {
        nodes[i] = (struct span_node){.span = &t->spans.all.items[i]};
        t->order[i] = by_id[i] = &nodes[i];
    }
    gather_traces(t, by_id, raw);
    size_t absent = link_parents(nodes, count);
    qsort(t->order, count, sizeof *t->order, nodes_by_group);

    if (absent && t->settings.warn_absent_parents && t->settings.warn) {
        char message[200];
        (void)snprintf(
            message, sizeof message,
            "the parent of %zu %s is not in the input; if it is still to come, send the files of a "
            "trace together, or use --each-span",
            absent, absent == 1 ? "span" : "spans");
        t->settings.warn(message);
    }
}

/* A span rests on its descendants already, so a link back up its own branch would close a false circle. */
static bool link_is_edge(const struct span_node *from, struct slice trace_id, struct slice span_id)
{
    const struct trace *own = from->trace;
    const struct trace *trace = bsearch(&trace_id, own->all, own->all_count, sizeof *own, slice_order);
    if (!trace || trace->group != own->group || compare_sessions(trace, own) != 0)
        return false;
    if (trace != own)
        return true;
    const struct span_node *to = find_span(trace, span_id);
    if (!to) /* An absent span may be an ancestor, if the top of the trace is missing. */
        return own->has_root && !(from->span->parent_id.ptr && slice_equal(span_id, from->span->parent_id));
    return to != from->original && !(to->enter < from->enter && from->leave < to->leave);
}

/* Its children, and then its links. */
static struct slices refs_of(const struct span_node *node, struct raw_event *raw)
{
    struct slice previous = {0};
    for (const struct span_node *child = node->original->first_child;
         child && raw->items.count <= EVENT_MAX_ITEMS; child = child->next_sibling) {
        if (child->span->span_id.len && !slice_equal(child->span->span_id, previous))
            VEC_PUSH(raw->items, child->span->span_id);
        previous = child->span->span_id;
    }
    struct slices links = node->span->links;
    for (size_t i = 0; i < links.count; i += 2)
        if (link_is_edge(node, links.items[i], links.items[i + 1]))
            VEC_PUSH(raw->items, links.items[i + 1]);
    struct value refs = {.shape = SHAPE_LIST};
    raw_event_close(raw, &refs);
    return refs.items;
}

static bool map_in_trace(struct traces *t, const struct span_node *node, struct raw_event *raw,
                         struct error *err)
{
    const struct span *span = node->span;
    /* Beside a root, a span whose local parent was lost is a gap in the trace, and no top of it. */
    bool top = !node->parent &&
               (!span->parent_id.ptr || !node->trace->has_root || span->flags & SPAN_PARENT_IS_REMOTE);
    const struct span_context context = {node->trace->session, node->trace->tenant, top, refs_of(node, raw)};
    return span_map_in_trace(&t->spans, span, &context, raw, err);
}

static struct spans *spans_for_adding(struct traces *t)
{
    if (!traces_pending(t))
        traces_free(t);
    assert(t->taken == 0 && !t->order);
    t->spans.canonical = t->settings.each_span;
    return &t->spans;
}

bool traces_add_json(struct traces *t, struct slice object, struct place at, struct error *err)
{
    struct spans *spans = spans_for_adding(t);
    return otlp_read_json(spans, arena_copy(&spans->arena, object), at, err);
}

bool traces_add_protobuf(struct traces *t, struct slice file, struct place at, struct error *err)
{
    return otlp_read_protobuf_file(spans_for_adding(t), file, at, err);
}

bool traces_pending(const struct traces *t)
{
    return t->taken < t->spans.all.count;
}

enum step traces_take(struct traces *t, size_t group, struct raw_event *raw, struct arena *arena,
                      struct place *at, struct error *err)
{
    if (!traces_pending(t))
        return STEP_END;
    raw_event_begin(raw, arena, false);
    if (t->settings.each_span) {
        if (t->taken == 0)
            spans_sort_requests(&t->spans);
        const struct span *span = &t->spans.all.items[t->taken++];
        const struct span_options options = {t->settings.by_conversation, t->settings.session, {0}};
        *at = span->place;
        return span_map_alone(&t->spans, span, &options, raw, err) ? STEP_FOUND : STEP_REJECTED;
    }
    if (!t->order)
        arrange(t, raw);
    const struct span_node *node = t->order[t->taken];
    if (node->trace->group > group)
        return STEP_END;
    t->taken++;
    *at = node->span->place;
    return map_in_trace(t, node, raw, err) ? STEP_FOUND : STEP_REJECTED;
}

void traces_free(struct traces *t)
{
    spans_clear(&t->spans);
    t->order = NULL;
    t->taken = 0;
}
