#include "core/session/loop_step.h"

#include <assert.h>
#include <endian.h>

#include "core/base/canonical_json.h"

enum {
    MESSAGE_MIN_BYTES = 32,
    GENERATED_ID_MIN_BYTES = 20,
};

#define REDACTED SLICE("__REDACTED__") /* What OpenInference puts in place of a hidden value. */

/* Each of these is the rest of the attributes from the value on, for canonical_unquote, or absent. */
#define ATTRIBUTE(e, key) canonical_find((e)->attributes, SLICE("\"" key "\":\""))

static struct slice name_of(const struct event *e)
{
    struct slice name = ATTRIBUTE(e, "gen_ai.tool.name");
    name = name.ptr ? name : ATTRIBUTE(e, "tool.name");
    return name.ptr ? name : ATTRIBUTE(e, "otel.name");
}

static struct slice arguments_of(const struct event *e)
{
    struct slice arguments = ATTRIBUTE(e, "gen_ai.tool.call.arguments");
    return arguments.ptr ? arguments : ATTRIBUTE(e, "input.value");
}

static struct slice result_of(const struct event *e)
{
    return ATTRIBUTE(e, "gen_ai.tool.call.result");
}

bool event_is_tool_call(const struct event *e)
{
    return ATTRIBUTE(e, "gen_ai.tool.name").ptr ||
           slice_starts(ATTRIBUTE(e, "openinference.span.kind"), SLICE("TOOL\""));
}

static struct slice unquoted(struct slice value, struct arena *arena)
{
    if (!value.ptr)
        return value;
    SCOPED_BUF(text);
    canonical_unquote(&text, value);
    return arena_copy(arena, buf_slice(&text));
}

struct tool_call tool_call_of(const struct event *e, struct arena *arena)
{
    struct slice result = result_of(e);
    return (struct tool_call){unquoted(name_of(e), arena), unquoted(arguments_of(e), arena),
                              result.ptr ? unquoted(result, arena) : e->content};
}

static bool is_id_byte(char c)
{
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '-';
}

/* Replaces each generated id from `from` on by '#'. It looks for the digit first, since most words have none.
 */
static void mask_generated_ids(struct buf *b, size_t from)
{
    buf_string(b); /* strcspn stops at that NUL, and at any in the text. */
    char *text = b->data;
    size_t kept = from, copied = from, len = b->len;
    for (size_t end = from; end < len; end++) {
        end += strcspn(text + end, "0123456789");
        if (!text[end])
            continue;
        size_t start = end;
        while (start > copied && is_id_byte(text[start - 1]))
            start--;
        while (is_id_byte(text[end]))
            end++;
        if (end - start >= GENERATED_ID_MIN_BYTES) {
            memmove(text + kept, text + copied, start - copied);
            kept += start - copied;
            text[kept++] = '#';
            copied = end;
        }
    }
    memmove(text + kept, text + copied, len - copied);
    b->len = kept + len - copied;
}

enum part_form {
    PART_QUOTED = 1, /* The text is an attribute's value. */
    PART_MASKED = 2,
};

/* A fingerprint hashes parts, each a 4-byte length and a text. This appends a part, and returns its text. */
static struct slice add_part(struct buf *out, struct slice text, unsigned form)
{
    buf_bytes(out, &(uint32_t){0}, sizeof(uint32_t));
    size_t start = out->len;
    if (form & PART_QUOTED)
        canonical_unquote(out, text);
    else
        buf_add(out, text);
    if (form & PART_MASKED)
        mask_generated_ids(out, start);
    size_t len = out->len - start;
    assert(len <= UINT32_MAX);
    memcpy(out->data + start - sizeof(uint32_t), &(uint32_t){htobe32((uint32_t)len)}, sizeof(uint32_t));
    return (struct slice){out->data + start, len};
}

/* False if the call has no fingerprint. */
static bool add_call_parts(struct buf *out, const struct event *e, const struct policy *policy)
{
    struct slice arguments = arguments_of(e), result = result_of(e);
    return arguments.ptr && (result.ptr || e->content.ptr) &&
           !slices_contain(policy->loop_exempt, add_part(out, name_of(e), PART_QUOTED)) &&
           !slice_equal(add_part(out, arguments, PART_QUOTED), REDACTED) &&
           !slice_equal(result.ptr ? add_part(out, result, PART_QUOTED | PART_MASKED)
                                   : add_part(out, e->content, PART_MASKED),
                        REDACTED);
}

static enum loop_step_kind kind_of(const struct event *e)
{
    if ((e->has_attributes_digest && !e->attributes.ptr) || event_is_tool_call(e))
        return LOOP_STEP_CALL;
    bool long_enough = e->content.ptr && e->content.len >= MESSAGE_MIN_BYTES;
    return long_enough && !ATTRIBUTE(e, "otel.name").ptr ? LOOP_STEP_MESSAGE : LOOP_STEP_NONE;
}

struct loop_step loop_step_of(const struct event *e, const struct policy *policy, struct buf *scratch)
{
    struct loop_step step = {.kind = policy->loop_repeats && e->kind == EVENT_RECORD ? kind_of(e) : 0};
    if (step.kind == LOOP_STEP_NONE)
        return step;
    scratch->len = 0;
    add_part(scratch, e->task_id, 0);
    add_part(scratch, e->agent_id, 0);
    if (step.kind == LOOP_STEP_MESSAGE)
        add_part(scratch, e->content, 0);
    else if (!add_call_parts(scratch, e, policy))
        return step;
    struct hash hash = hash_of(scratch->data, scratch->len);
    memcpy(step.fingerprint, hash.bytes, sizeof step.fingerprint);
    step.has_fingerprint = true;
    return step;
}

struct loop_step loop_step_recompute(const struct event *e, const struct policy *policy, struct buf *scratch)
{
    /* Erasure takes content and attributes together, so a record with either is as it was delivered. */
    bool erased = e->kind == EVENT_RECORD && !e->content.ptr && !e->attributes.ptr;
    return erased && policy->loop_repeats ? e->step : loop_step_of(e, policy, scratch);
}
