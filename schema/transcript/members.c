#include "schema/transcript/members.h"

#include <stddef.h>
#include <strings.h>

#include "core/base/canonical_json.h"

#define MEMBER(name, field)                                                                                  \
    {                                                                                                        \
        {name, sizeof(name) - 1}, offsetof(struct chat_members, field)                                       \
    }
#define SAME(field) MEMBER(#field, field)

static const struct {
    struct slice name;
    size_t offset;
} known[] = {
    SAME(messages),
    SAME(system),
    SAME(role),
    SAME(content),
    SAME(name),
    SAME(refusal),
    SAME(timestamp),
    SAME(tool_calls),
    SAME(function_call),
    SAME(tool_call_id),
    SAME(reasoning_content),
    SAME(type),
    SAME(text),
    SAME(thinking),
    SAME(summary),
    SAME(id),
    SAME(call_id),
    SAME(function),
    SAME(arguments),
    SAME(input),
    SAME(tool_use_id),
    SAME(output),
    SAME(is_error),
    SAME(message),
    SAME(uuid),
    SAME(session_id),
    MEMBER("sessionId", session_id),
    MEMBER("agentId", agent_id),
    MEMBER("isSidechain", is_sidechain),
    MEMBER("leafUuid", leaf_uuid),
    MEMBER("isSnapshotUpdate", is_snapshot_update),
};

/* A scanner with its own memory, and no limit on items. */
struct reading {
    struct arena arena;
    struct buf scratch;
    struct error ignored;
    struct scanner s;
};

static void reading_free(struct reading *r)
{
    arena_free(&r->arena);
    buf_free(&r->scratch);
}

#define SCOPED_READING(name, json)                                                                           \
    __attribute__((cleanup(reading_free))) struct reading name = {0};                                        \
    (name).s = scan_start(json, &(name).arena, &(name).scratch, &(name).ignored);                            \
    (name).s.max_items = UINT32_MAX

static struct slice take_value(struct scanner *s)
{
    scan_peek(s);
    const char *start = s->at;
    const char *end = scan_skip(s) ? s->at : s->end;
    return (struct slice){start, (size_t)(end - start)};
}

struct chat_members chat_members_of(struct slice json)
{
    SCOPED_READING(r, json);
    struct chat_members found = {0};
    struct nest nest;
    if (scan_peek(&r.s) != '{' || !scan_enter(&r.s, '{', &nest))
        return found;
    for (struct slice name; scan_member(&r.s, &nest, &name);) {
        struct slice value = take_value(&r.s);
        for (size_t i = 0; i < COUNT_OF(known) && !slice_equal(value, SLICE("null")); i++)
            if (slice_equal(name, known[i].name))
                memcpy((char *)&found + known[i].offset, &value, sizeof value);
    }
    return found;
}

bool chat_next_item(struct slice *rest, struct slice *item)
{
    SCOPED_READING(r, *rest);
    char before = scan_peek(&r.s);
    if (before != '[' && before != ',')
        return false;
    r.s.at++;
    if (scan_peek(&r.s) == ']')
        return false;
    *item = take_value(&r.s);
    *rest = slice_from(*rest, (size_t)(item->ptr + item->len - rest->ptr));
    return true;
}

struct member {
    struct slice name, value;
};

/* Two members of one name stay in their order. */
static int by_name(const void *a, const void *b)
{
    const struct member *x = a, *y = b;
    int order = slice_compare(x->name, y->name);
    return order ? order : (x->value.ptr > y->value.ptr) - (x->value.ptr < y->value.ptr);
}

/* NOLINTNEXTLINE(misc-no-recursion): the scanner bounded the depth of valid JSON. */
static void add_compact(struct buf *out, struct slice json)
{
    SCOPED_READING(r, json);
    struct slice text;
    struct nest nest;
    bool plain;
    char first = scan_peek(&r.s);
    if (first == '{' && scan_enter(&r.s, '{', &nest)) {
        VEC(struct member) members = {0};
        while (scan_member(&r.s, &nest, &text))
            VEC_PUSH(members, (struct member){text, take_value(&r.s)});
        if (members.count)
            qsort(members.items, members.count, sizeof *members.items, by_name);
        canonical_open(out, NULL, '{');
        for (size_t i = 0; i < members.count; i++) {
            canonical_text(out, NULL, members.items[i].name);
            buf_char(out, ':');
            add_compact(out, members.items[i].value);
        }
        buf_char(out, '}');
        free(members.items);
    } else if (first == '[') {
        canonical_open(out, NULL, '[');
        while (chat_next_item(&json, &text))
            add_compact(out, text);
        buf_char(out, ']');
    } else if (first == '"' && scan_scalar(&r.s, &text, &plain)) {
        canonical_text(out, NULL, text);
    } else {
        canonical_raw(out, NULL, json);
    }
}

struct slice chat_text(struct slice json, struct arena *arena)
{
    SCOPED_READING(r, json);
    struct slice text = {0};
    bool plain;
    if (json.ptr && (scan_peek(&r.s) != '"' || !scan_scalar(&r.s, &text, &plain))) {
        add_compact(&r.scratch, json);
        text = buf_slice(&r.scratch);
    }
    return arena_copy(arena, text);
}

bool chat_is(struct slice json, const char *word)
{
    return json.len == strlen(word) + 2 && json.ptr[0] == '"' &&
           strncasecmp(json.ptr + 1, word, json.len - 2) == 0;
}
