/* schema/transcript/messages.c: messages to steps, and each result to its call. */
#include "schema/transcript/members.h"
#include "schema/transcript/transcript.h"

/* The usual spelling of its role, or NULL if that is none of the usual ones. */
static const char *usual_role(const struct chat_members *m)
{
    static const char *const roles[] = {"system", "developer", "user", "assistant", "tool", "function"};
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (chat_is(m->role, roles[i]))
            return roles[i];
    return NULL;
}

/* In the Responses API, calls, results and reasoning stand between the messages. */
static bool is_responses_item(const struct chat_members *m)
{
    return (m->call_id.ptr && m->type.ptr && (m->arguments.ptr || m->input.ptr || m->output.ptr)) ||
           (chat_is(m->type, "reasoning") && m->summary.ptr);
}

static bool has_role_and_body(const struct chat_members *m)
{
    return m->role.ptr && (m->content.ptr || m->tool_calls.ptr || m->refusal.ptr || m->function_call.ptr ||
                           m->tool_call_id.ptr);
}

static bool is_message(const struct chat_members *m)
{
    return is_responses_item(m) || (usual_role(m) && has_role_and_body(m));
}

static enum chat_form form_of(const struct chat_members *m)
{
    struct slice messages = m->messages, first;
    if (chat_next_item(&messages, &first)) {
        /* Text that ends before the first message may well go on with one. */
        struct chat_members inner = chat_members_of(first);
        return first.len == 0 || usual_role(&inner) ? CHAT_CONVERSATION : CHAT_NONE;
    }
    struct chat_members inner = chat_members_of(m->message);
    if (is_message(m) || is_message(&inner))
        return CHAT_MESSAGE;
    if (has_role_and_body(m) || has_role_and_body(&inner))
        return CHAT_OTHER_ROLE;
    if (m->type.ptr && (m->is_sidechain.ptr || m->leaf_uuid.ptr || m->is_snapshot_update.ptr))
        return CHAT_BOOKKEEPING;
    return (m->type.ptr && m->session_id.ptr) || usual_role(m) ? CHAT_MAYBE : CHAT_NONE;
}

struct chat_object chat_recognize(struct slice object)
{
    struct chat_members m = chat_members_of(object);
    return (struct chat_object){form_of(&m), m.session_id};
}

static bool is_text_block(const struct chat_members *block)
{
    return block->text.ptr || block->refusal.ptr;
}

/* Appends a block on a line of its own. An image or a file is named by its hash, in groups that are too short
 * for the loop check to take them for a generated id. */
static void add_block(struct transcript *t, struct buf *text, struct slice json,
                      const struct chat_members *block)
{
    buf_text(text, text->len ? "\n" : "");
    if (json.ptr[0] != '{' || is_text_block(block)) {
        buf_add(text, chat_text(block->text.ptr      ? block->text
                                : block->refusal.ptr ? block->refusal
                                                     : json,
                                &t->arena));
        return;
    }
    SCOPED_ARENA(arena);
    struct slice whole = chat_text(json, &arena);
    struct hash hash = hash_of(whole.ptr, whole.len);
    buf_char(text, '[');
    buf_add(text, chat_text(block->type, &arena));
    for (int at = 0; at < HASH_HEX_SIZE; at += 16)
        buf_printf(text, " %.16s", hash_hex(&hash).text + at);
    buf_char(text, ']');
}

static bool is_media_block(const struct chat_members *block)
{
    static const char *const types[] = {"image",    "image_url", "input_image", "input_audio",
                                        "document", "file",      "input_file"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (chat_is(block->type, types[i]))
            return true;
    return false;
}

/* A tool's result is text, a list of blocks, or any other JSON that the tool returned. */
static struct slice result_text(struct transcript *t, struct slice json)
{
    SCOPED_BUF(text);
    if (!slice_starts(json, SLICE("[")))
        return json.ptr ? chat_text(json, &t->arena) : SLICE("");
    for (struct slice rest = json, item; chat_next_item(&rest, &item);) {
        struct chat_members block = chat_members_of(item);
        if (!is_media_block(&block) &&
            !(block.text.ptr && (chat_is(block.type, "text") || chat_is(block.type, "input_text") ||
                                 chat_is(block.type, "summary_text"))))
            return chat_text(json, &t->arena);
        add_block(t, &text, item, &block);
    }
    return arena_copy(&t->arena, buf_slice(&text));
}

static struct chat_waiting *waiting_for(struct transcript *t, struct slice call_id)
{
    uint32_t number = names_intern(&t->call_ids, 0, call_id.ptr ? call_id : SLICE(""));
    if (number == t->waiting.count)
        VEC_PUSH(t->waiting, (struct chat_waiting){0});
    return &t->waiting.items[number];
}

static struct slice first_of(struct slice a, struct slice b)
{
    return a.ptr ? a : b;
}

/* Some models reuse ids. A result answers the latest message that used its id, and that one's calls in order.
 */
static void add_call(struct transcript *t, struct chat_step step, const struct chat_members *call)
{
    struct chat_members function = call->function.ptr ? chat_members_of(call->function) : *call;
    step.kind = CHAT_TOOL;
    step.call_id = chat_text(first_of(call->call_id, call->id), &t->arena);
    step.tool = chat_text(function.name, &t->arena);
    step.arguments = first_of(chat_text(first_of(function.arguments, function.input), &t->arena), SLICE(""));
    VEC_PUSH(t->steps, step);
    struct chat_waiting *waiting = waiting_for(t, step.call_id);
    if (waiting->first && t->steps.items[waiting->last - 1].message == step.message)
        t->steps.items[waiting->last - 1].next_same_id = t->steps.count;
    else
        waiting->first = t->steps.count;
    waiting->last = t->steps.count;
}

/* A result whose call is not in the file, as after a history was trimmed, is a step of its own. */
static void add_result(struct transcript *t, struct chat_step step, const struct chat_members *result)
{
    step.call_id =
        chat_text(first_of(result->tool_call_id, first_of(result->tool_use_id, result->call_id)), &t->arena);
    struct chat_waiting *waiting = waiting_for(t, step.call_id);
    if (!waiting->first) {
        step.kind = CHAT_TOOL;
        step.tool = chat_text(result->name, &t->arena);
        step.agent = SLICE("assistant");
        VEC_PUSH(t->steps, step);
        waiting->first = t->steps.count;
    }
    struct chat_step *call = &t->steps.items[waiting->first - 1];
    call->content = result_text(t, first_of(result->content, result->output));
    call->failed = slice_equal(result->is_error, SLICE("true"));
    waiting->first = call->next_same_id;
}

static void add_prose(struct transcript *t, struct chat_step step, enum chat_step_kind kind,
                      struct slice text)
{
    step.kind = kind;
    step.content = text;
    if (text.len)
        VEC_PUSH(t->steps, step);
}

static void end_text(struct transcript *t, struct chat_step step, struct buf *text)
{
    add_prose(t, step, CHAT_TEXT, arena_copy(&t->arena, buf_slice(text)));
    text->len = 0;
}

/* Text and images that stand together are one step. */
static void add_content(struct transcript *t, struct chat_step step, struct slice content)
{
    SCOPED_BUF(text);
    if (!slice_starts(content, SLICE("[")))
        add_prose(t, step, CHAT_TEXT, chat_text(content, &t->arena));
    for (struct slice item; chat_next_item(&content, &item);) {
        struct chat_members block = chat_members_of(item);
        bool call = block.name.ptr && block.input.ptr;
        if (!call && !block.tool_use_id.ptr && !block.thinking.ptr) {
            if (!chat_is(block.type, "redacted_thinking"))
                add_block(t, &text, item, &block);
            continue;
        }
        end_text(t, step, &text);
        if (call)
            add_call(t, step, &block);
        else if (block.tool_use_id.ptr)
            add_result(t, step, &block);
        else
            add_prose(t, step, CHAT_REASONING, chat_text(block.thinking, &t->arena));
    }
    end_text(t, step, &text);
}

/* Claude Code writes some lines again when a session is resumed, and they would pass for a loop. */
static bool is_repeat(struct transcript *t, struct slice uuid)
{
    size_t known = t->uuids.list.count;
    return uuid.ptr && names_intern(&t->uuids, 0, uuid) < known;
}

static void add_message(struct transcript *t, const struct chat_members *outer, int64_t line)
{
    const struct chat_members m =
        outer->message.ptr && !outer->role.ptr ? chat_members_of(outer->message) : *outer;
    if (is_repeat(t, outer->uuid))
        return;
    struct slice role = first_of(slice_of(usual_role(&m)), chat_text(m.role, &t->arena));
    if (!usual_role(&m) && !t->other_role.ptr)
        t->other_role = role;
    struct chat_step step = {.role = first_of(role, SLICE("assistant")),
                             .timestamp = chat_text(outer->timestamp, &t->arena),
                             .line = line,
                             .message = t->messages++};
    step.agent = m.role.ptr && m.name.len > strlen("\"\"") ? chat_text(m.name, &t->arena) : step.role;
    if (slice_equal(outer->is_sidechain, SLICE("true")))
        step.subagent = first_of(chat_text(outer->agent_id, &t->arena), SLICE("sidechain"));

    if (chat_is(m.role, "tool") || chat_is(m.role, "function") || (m.call_id.ptr && m.output.ptr)) {
        add_result(t, step, &m);
    } else if (m.call_id.ptr) {
        add_call(t, step, &m);
    } else if (chat_is(m.type, "reasoning")) {
        add_prose(t, step, CHAT_REASONING, result_text(t, m.summary));
    } else {
        add_prose(t, step, CHAT_REASONING, chat_text(m.reasoning_content, &t->arena));
        add_content(t, step, first_of(m.content, m.refusal));
        struct slice calls = m.tool_calls, call = m.function_call;
        while (call.ptr || chat_next_item(&calls, &call)) {
            struct chat_members members = chat_members_of(call);
            add_call(t, step, &members);
            call.ptr = NULL;
        }
    }
}

static bool check_json(struct slice object, struct error *err)
{
    SCOPED_BUF(scratch);
    struct scanner s = scan_start(object, NULL, &scratch, err);
    s.max_items = UINT32_MAX;
    return (scan_skip(&s) && scan_finish(&s)) ||
           error_prefix(err, "the transcript%s", s.at == s.end ? " is cut short" : "");
}

/* The line of `at`, given that of *from, which moves there. */
static int64_t count_lines(const char **from, const char *at, int64_t line)
{
    for (; *from < at; ++*from)
        line += **from == '\n';
    return line;
}

bool transcript_add(struct transcript *t, struct slice object, int64_t line, struct error *err)
{
    if (!check_json(object, err))
        return false;
    struct chat_members m = chat_members_of(object);
    if (!t->session_json.ptr)
        t->session_json = arena_copy(&t->arena, m.session_id);
    if (form_of(&m) != CHAT_CONVERSATION) {
        add_message(t, &m, line);
        return true;
    }
    add_message(t, &(struct chat_members){.role = SLICE("\"system\""), .content = m.system}, line);
    const char *counted = object.ptr;
    for (struct slice item; chat_next_item(&m.messages, &item);) {
        struct chat_members message = chat_members_of(item);
        line = count_lines(&counted, item.ptr, line);
        if (!message.role.ptr && !is_responses_item(&message)) {
            transcript_free(t);
            return error_reject(err, REJECT_INVALID_FIELD,
                                "the transcript has a message without a role, on line %lld", (long long)line);
        }
        add_message(t, &message, line);
    }
    return true;
}
