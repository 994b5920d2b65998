/* schema/transcript/transcript.c: steps to records. Every name comes from the content, so the same
 * conversation gives the same roots whatever its file is called and however it is laid out. */
#include "schema/transcript/transcript.h"

#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "schema/transcript/members.h"

void transcript_free(struct transcript *t)
{
    free(t->steps.items);
    free(t->waiting.items);
    names_free(&t->call_ids);
    names_free(&t->uuids);
    arena_free(&t->arena);
    *t = (struct transcript){0};
}

static struct slice type_of(const struct transcript *t, const struct chat_step *step)
{
    return step == &t->steps.items[t->last_answer] ? SLICE("decision")
           : step->kind == CHAT_TOOL               ? SLICE("tool")
           : step->kind == CHAT_REASONING          ? SLICE("reasoning")
                                                   : step->role;
}

/* The hash of all that a step's record has, and of the text that stands for the steps before it. */
static struct hash_hex hash_step(const struct transcript *t, const struct chat_step *step,
                                 struct slice before, struct buf *scratch)
{
    const struct slice parts[] = {before,         type_of(t, step), step->agent,
                                  step->subagent, step->timestamp,  step->content,
                                  step->tool,     step->arguments,  step->call_id};
    scratch->len = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        canonical_text(scratch, NULL, parts[i]);
    canonical_bool(scratch, NULL, step->failed);
    struct hash hash = hash_of(scratch->data, scratch->len);
    return hash_hex(&hash);
}

/* Finds the last answer and the conversation's name. */
static void prepare(struct transcript *t, struct buf *scratch)
{
    t->last_answer = t->steps.count;
    for (size_t i = 0; i < t->steps.count; i++) {
        const struct chat_step *step = &t->steps.items[i];
        if (step->kind == CHAT_TEXT && slice_equal(step->role, SLICE("assistant")) &&
            slice_equal(step->subagent, t->steps.items[0].subagent))
            t->last_answer = i;
    }
    t->name = chat_text(t->session_json, &t->arena);
    if (t->name.len)
        return;
    struct hash_hex all = {{0}};
    for (size_t i = 0; i < t->steps.count; i++)
        all = hash_step(t, &t->steps.items[i], slice_of(all.text), scratch);
    scratch->len = 0;
    buf_printf(scratch, "chat-%.16s", all.text);
    t->name = arena_copy(&t->arena, buf_slice(scratch));
    t->session_json = (struct slice){0};
}

static void warn_of_role(const struct transcript *t, struct raw_event *raw)
{
    if (!t->other_role.ptr || !raw->warn || raw->warned_of_role)
        return;
    raw->warned_of_role = true;
    SCOPED_BUF(message);
    buf_printf(
        &message,
        "messages with the unknown role %s are kept, but are no answers or results; name the role assistant or tool if they are",
        text_quote(t->other_role).text);
    raw->warn(buf_string(&message));
}

static void set_tool_attributes(const struct chat_step *step, struct raw_event *raw)
{
    const struct slice pairs[][2] = {
        {SLICE("gen_ai.tool.name"), step->tool.ptr ? step->tool : SLICE("")},
        {SLICE("gen_ai.tool.call.id"), step->call_id},
        {SLICE("gen_ai.tool.call.arguments"), step->arguments},
        {SLICE("error.type"), slice_of(!step->content.ptr ? "no_result"
                                       : step->failed     ? "tool_error"
                                                          : NULL)},
    };
    struct value attributes = {.shape = SHAPE_MAP};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        struct value item = value_text(pairs[i][1]);
        raw_event_add_pair(raw, &attributes, pairs[i][0], &item);
    }
    raw_event_close(raw, &attributes);
    raw_event_set(raw, FIELD_ATTRIBUTES, &attributes);
}

enum step transcript_take(struct transcript *t, struct slice session, struct raw_event *raw,
                          struct arena *arena, int64_t *line, struct error *err)
{
    if (t->taken == t->steps.count) {
        transcript_free(t);
        return STEP_END;
    }
    if (t->taken == 0) {
        prepare(t, &raw->scratch);
        warn_of_role(t, raw);
    }
    const struct chat_step *step = &t->steps.items[t->taken++];
    *line = step->line;
    size_t bytes = step->content.len + step->arguments.len;
    if (bytes > EVENT_MAX_BYTES) {
        error_reject(err, REJECT_TOO_LARGE, "the message has %zu bytes; the limit is %d", bytes,
                     EVENT_MAX_BYTES);
        return STEP_REJECTED;
    }

    /* With a hash in its id, a record never conflicts with one of another conversation in the same session,
     * nor with itself as it was before the file grew. */
    struct hash_hex hash = hash_step(t, step, t->previous_id.ptr ? t->previous_id : t->name, &raw->scratch);
    raw->scratch.len = 0;
    buf_printf(&raw->scratch, "%zu-%.8s", t->taken, hash.text);
    struct slice id = arena_copy(&t->arena, buf_slice(&raw->scratch));

    raw_event_begin(raw, arena, false);
    raw_event_set_text(raw, FIELD_SESSION_ID, t->session_json.ptr || !session.len ? t->name : session);
    raw_event_set_text(raw, FIELD_ID, id);
    raw_event_set_text(raw, FIELD_TYPE, type_of(t, step));
    raw_event_set_text(raw, FIELD_TASK_ID, step->subagent.len ? step->subagent : t->name);
    raw_event_set_text(raw, FIELD_AGENT_ID, step->agent);
    raw_event_set_text(raw, FIELD_TIMESTAMP, step->timestamp.len ? step->timestamp : SLICE("unknown"));
    raw_event_set_text(raw, FIELD_CONTENT, step->content.ptr ? step->content : SLICE(""));
    raw_event_set_text(raw, FIELD_REFS, t->previous_id);
    if (step->kind == CHAT_TOOL)
        set_tool_attributes(step, raw);
    t->previous_id = id;
    return STEP_FOUND;
}
