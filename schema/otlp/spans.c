#include "schema/otlp/spans.h"

#include "core/base/base64.h"
#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "schema/event/field.h"
#include "schema/json/scan.h"

enum {
    TRACE_ID_SIZE = 16,
    SPAN_ID_SIZE = 8,
};

struct parser {
    struct scanner s;
    struct spans *spans;
    const char *counted; /* Line breaks before this are in `line`. */
    int64_t line;
    VEC(struct slice) pairs, links;
    struct buf text;
};

/* An object being read, and the folded name of its current member. */
struct members {
    struct nest nest;
    struct slice name;
    char room[FIELD_FOLDED_MAX];
};

#define IS(m, folded) slice_equal((m).name, SLICE(folded))

/* Enters the array or object if the nest is still zero. Null stands for an empty one. */
static bool inside(struct parser *p, char opener, struct nest *nest)
{
    if (p->s.failed || nest->finalizer)
        return !p->s.failed;
    if (scan_peek(&p->s) != 'n')
        return scan_enter(&p->s, opener, nest);
    scan_skip(&p->s);
    return false;
}

static bool next_item(struct parser *p, struct nest *list)
{
    return inside(p, '[', list) && scan_item(&p->s, list);
}

static bool next_member(struct parser *p, struct members *m)
{
    struct slice name;
    if (!inside(p, '{', &m->nest) || !scan_member(&p->s, &m->nest, &name))
        return false;
    bool former = slice_equal(name, SLICE("instrumentationLibrarySpans"));
    m->name = former ? SLICE("scopespans") : field_fold(name, m->room);
    return true;
}

static struct slice take_text(struct parser *p)
{
    struct slice text = {0};
    bool plain;
    return scan_scalar(&p->s, &text, &plain) ? text : (struct slice){0};
}

/* NOLINTBEGIN(misc-no-recursion): scan_enter bounds the depth. */
static void take_pair(struct parser *p, struct slice *key, struct slice *value, bool *quoted);
static struct slice take_any(struct parser *p, bool *quoted);

/* An ArrayValue or a KeyValueList, as JSON. */
static struct slice take_values(struct parser *p, bool keyed)
{
    SCOPED_BUF(json);
    buf_char(&json, keyed ? '{' : '[');
    for (struct members m = {0}; next_member(p, &m);) {
        if (!IS(m, "values")) {
            scan_skip(&p->s);
            continue;
        }
        for (struct nest list = {0}; next_item(p, &list);) {
            struct slice key, value;
            bool quoted;
            if (keyed) {
                take_pair(p, &key, &value, &quoted);
                canonical_text(&json, NULL, key);
                buf_char(&json, ':');
            } else {
                value = take_any(p, &quoted);
            }
            if (quoted || !value.ptr)
                canonical_text(&json, NULL, value);
            else
                canonical_raw(&json, NULL, value);
        }
    }
    buf_char(&json, keyed ? '}' : ']');
    return arena_copy(p->s.arena, buf_slice(&json));
}

static bool is_json_scalar(struct slice text, struct buf *scratch)
{
    struct error ignored;
    struct scanner s = scan_start(text, NULL, scratch, &ignored);
    bool plain;
    return scan_scalar(&s, NULL, &plain) && scan_finish(&s);
}

/* An AnyValue. *quoted tells whether it would need quotes as JSON. */
static struct slice take_any(struct parser *p, bool *quoted)
{
    struct slice value = {0};
    *quoted = false;
    for (struct members m = {0}; next_member(p, &m);) {
        if (scan_peek(&p->s) == 'n') {
            scan_skip(&p->s);
        } else if (IS(m, "arrayvalue") || IS(m, "kvlistvalue")) {
            value = take_values(p, IS(m, "kvlistvalue"));
            *quoted = false;
        } else if (IS(m, "stringvalue") || IS(m, "bytesvalue")) {
            value = take_text(p);
            *quoted = true;
        } else if (IS(m, "intvalue") || IS(m, "doublevalue") || IS(m, "boolvalue")) {
            value = take_text(p);
            *quoted = !is_json_scalar(value, &p->text);
        } else {
            scan_skip(&p->s);
        }
    }
    return value;
}

static void take_pair(struct parser *p, struct slice *key, struct slice *value, bool *quoted)
{
    *key = *value = (struct slice){0};
    *quoted = false;
    for (struct members m = {0}; next_member(p, &m);) {
        if (IS(m, "key"))
            *key = take_text(p);
        else if (IS(m, "value"))
            *value = take_any(p, quoted);
        else
            scan_skip(&p->s);
    }
    if (!key->ptr)
        *key = SLICE("");
}
/* NOLINTEND(misc-no-recursion) */

/* `event` counts from 1, and is 0 for an attribute of the span or resource itself. */
static void add_pair(struct parser *p, uint32_t event, struct slice key, struct slice value)
{
    if (!value.ptr || key.len == 0)
        return;
    if (event) {
        p->text.len = 0;
        buf_printf(&p->text, "otel.event.%u.", event);
        buf_add(&p->text, key);
        key = arena_copy(p->s.arena, buf_slice(&p->text));
    }
    VEC_PUSH(p->pairs, key);
    VEC_PUSH(p->pairs, value);
}

static void take_attributes(struct parser *p, uint32_t event)
{
    for (struct nest list = {0}; next_item(p, &list);) {
        struct slice key, value;
        bool quoted;
        take_pair(p, &key, &value, &quoted);
        add_pair(p, event, key, value);
    }
}

static struct slices keep(struct parser *p, const struct slice *items, size_t *count)
{
    struct slice *copy = arena_alloc(p->s.arena, *count, sizeof *copy);
    for (size_t i = 0; i < *count; i++)
        copy[i] = items[i];
    struct slices kept = {copy, *count};
    *count = 0;
    return kept;
}

/* Absent if it is missing or all zeros, which is how OTLP says "none". Empty if it is invalid. */
static struct slice take_id(struct parser *p, size_t size)
{
    struct slice given = take_text(p);
    struct hash padded = {{0}};
    if (given.ptr && given.len == 2 * size) {
        char hex[HASH_HEX_SIZE];
        memset(hex, '0', sizeof hex);
        memcpy(hex, given.ptr, given.len);
        if (!hash_parse((struct slice){hex, sizeof hex}, &padded))
            return SLICE("");
    } else if (given.len > 0) {
        if (!base64_parse(given, &p->text) || p->text.len != size)
            return SLICE("");
        memcpy(padded.bytes, p->text.data, size);
    }
    if (hash_is_zero(&padded))
        return (struct slice){0};
    return arena_copy(p->s.arena, (struct slice){hash_hex(&padded).text, 2 * size});
}

static uint64_t take_time(struct parser *p, struct span *span)
{
    struct slice text = take_text(p);
    int64_t time = 0;
    if (text.ptr && (!text_to_int(text, &time) || time < 0))
        span->fault = "a time is not a whole number of nanoseconds";
    return (uint64_t)time;
}

static void take_status(struct parser *p, struct span *span)
{
    for (struct members m = {0}; next_member(p, &m);) {
        if (IS(m, "message")) {
            span->status_message = take_text(p);
        } else if (IS(m, "code")) {
            struct slice code = take_text(p);
            if (slice_equal(code, SLICE("1")) || slice_equal(code, SLICE("STATUS_CODE_OK")))
                span->status = SLICE("OK");
            if (slice_equal(code, SLICE("2")) || slice_equal(code, SLICE("STATUS_CODE_ERROR")))
                span->status = SLICE("ERROR");
        } else {
            scan_skip(&p->s);
        }
    }
}

static void take_link(struct parser *p, struct span *span)
{
    struct slice trace_id = {0}, span_id = {0};
    for (struct members m = {0}; next_member(p, &m);) {
        if (IS(m, "traceid"))
            trace_id = take_id(p, TRACE_ID_SIZE);
        else if (IS(m, "spanid"))
            span_id = take_id(p, SPAN_ID_SIZE);
        else
            scan_skip(&p->s);
    }
    if (trace_id.len && span_id.len) {
        VEC_PUSH(p->links, trace_id);
        VEC_PUSH(p->links, span_id);
    } else if (trace_id.ptr && span_id.ptr) {
        span->fault = "a link has an invalid traceId or spanId";
    }
}

/* An event of a span, or with `event` 0 a resource. */
static void take_described(struct parser *p, uint32_t event)
{
    for (struct members m = {0}; next_member(p, &m);) {
        if (IS(m, "attributes"))
            take_attributes(p, event);
        else if (event && IS(m, "name"))
            add_pair(p, event, SLICE("name"), take_text(p));
        else
            scan_skip(&p->s);
    }
}

static void take_span_member(struct parser *p, const struct members *m, struct span *span)
{
    if (IS(*m, "traceid")) {
        span->trace_id = take_id(p, TRACE_ID_SIZE);
    } else if (IS(*m, "spanid")) {
        span->span_id = take_id(p, SPAN_ID_SIZE);
    } else if (IS(*m, "parentspanid")) {
        span->parent_id = take_id(p, SPAN_ID_SIZE);
    } else if (IS(*m, "name")) {
        span->name = take_text(p);
    } else if (IS(*m, "starttimeunixnano")) {
        span->start = take_time(p, span);
    } else if (IS(*m, "endtimeunixnano")) {
        span->end = take_time(p, span);
    } else if (IS(*m, "status")) {
        take_status(p, span);
    } else if (IS(*m, "attributes")) {
        take_attributes(p, 0);
    } else if (IS(*m, "events")) {
        for (struct nest list = {0}; next_item(p, &list);)
            take_described(p, list.count);
    } else if (IS(*m, "links")) {
        for (struct nest list = {0}; next_item(p, &list);)
            take_link(p, span);
    } else {
        scan_skip(&p->s);
    }
}

static int64_t current_line(struct parser *p)
{
    for (const char *end; (end = memchr(p->counted, '\n', (size_t)(p->s.at - p->counted)));
         p->counted = end + 1)
        p->line++;
    p->counted = p->s.at;
    return p->line;
}

static void take_span(struct parser *p, const struct slices *resource)
{
    scan_peek(&p->s);
    const char *first = p->s.at;
    struct span span = {.resource = resource, .line = current_line(p)};
    for (struct members m = {0}; next_member(p, &m);)
        take_span_member(p, &m, &span);
    span.attributes = keep(p, p->pairs.items, &p->pairs.count);
    span.links = keep(p, p->links.items, &p->links.count);
    span.bytes = (size_t)(p->s.at - first);
    if (span.trace_id.len == 0)
        span.fault = "traceId is missing, zero, or not 16 bytes in hex or base64";
    else if (span.span_id.len == 0)
        span.fault = "spanId is missing, zero, or not 8 bytes in hex or base64";
    else if (span.parent_id.ptr && span.parent_id.len == 0)
        span.fault = "parentSpanId is not 8 bytes in hex or base64";
    VEC_PUSH(p->spans->all, span);
}

static void take_scope_spans(struct parser *p, const struct slices *resource)
{
    for (struct members m = {0}; next_member(p, &m);) {
        if (IS(m, "spans")) {
            for (struct nest list = {0}; next_item(p, &list);)
                take_span(p, resource);
        } else {
            scan_skip(&p->s);
        }
    }
}

static void take_resource_spans(struct parser *p)
{
    struct slices *resource = arena_alloc(p->s.arena, 1, sizeof *resource);
    *resource = (struct slices){0};
    for (struct members m = {0}; next_member(p, &m);) {
        if (IS(m, "resource")) {
            take_described(p, 0);
            *resource = keep(p, p->pairs.items, &p->pairs.count);
        } else if (IS(m, "scopespans")) {
            for (struct nest list = {0}; next_item(p, &list);)
                take_scope_spans(p, resource);
        } else {
            scan_skip(&p->s);
        }
    }
}

bool spans_add(struct spans *spans, struct slice request, int64_t line, struct error *err)
{
    SCOPED_BUF(scratch);
    struct parser p = {.s = scan_start(arena_copy(&spans->arena, request), &spans->arena, &scratch, err),
                       .spans = spans,
                       .line = line};
    p.s.max_items = UINT32_MAX;
    p.counted = p.s.at;
    size_t before = spans->all.count;
    for (struct members m = {0}; next_member(&p, &m);) {
        if (IS(m, "resourcespans")) {
            for (struct nest list = {0}; next_item(&p, &list);)
                take_resource_spans(&p);
        } else {
            scan_skip(&p.s);
        }
    }
    bool ok = !p.s.failed && scan_finish(&p.s);
    if (!ok) {
        spans->all.count = before;
        error_prefix(err, "the OTLP traces, on line %lld", (long long)current_line(&p));
    }
    free(p.pairs.items);
    free(p.links.items);
    buf_free(&p.text);
    return ok;
}

void spans_free(struct spans *spans)
{
    free(spans->all.items);
    arena_free(&spans->arena);
    *spans = (struct spans){0};
}
