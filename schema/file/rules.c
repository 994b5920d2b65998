#include "schema/file/rules.h"

#include "core/base/text.h"
#include "schema/file/stream.h"
#include "schema/json/fields.h"

void rules_free(struct rules *rules)
{
    free(rules->events.items);
    arena_free(&rules->arena);
}

static int by_id(const void *a, const void *b)
{
    return slice_compare(((const struct event *)a)->id, ((const struct event *)b)->id);
}

static struct slice as_utf8(struct slice text, struct arena *arena)
{
    const char *encoding = stream_wide_encoding(text);
    if (encoding) {
        struct stream raw = {.ended = true};
        buf_add(&raw.window, text);
        struct stream recoded = stream_to_utf8(&raw, encoding);
        text = arena_copy(arena, stream_want(&recoded, SIZE_MAX));
        stream_close(&recoded);
        stream_close(&raw);
    } else {
        text = arena_copy(arena, text);
    }
    return scan_without_bom(text);
}

static bool read_map(struct raw_event *raw, struct slice text, struct rules *rules, struct error *err)
{
    struct scanner s = scan_start(text, &rules->arena, &raw->scratch, err);
    struct nest nest;
    struct slice name;
    if (!scan_enter(&s, '{', &nest))
        return false;
    while (scan_member(&s, &nest, &name)) {
        struct event e;
        raw_event_begin(raw, &rules->arena, false);
        raw_event_set_text(raw, FIELD_EVENT, SLICE("rule"));
        raw_event_set_text(raw, FIELD_NAME, name);
        json_take_field(raw, &s, FIELD_DEPENDS_ON);
        if (s.failed || !raw_event_finish(raw, EVENT_DEFAULT, &e, err))
            return error_prefix(err, "rule %s", text_quote(name).text);
        VEC_PUSH(rules->events, e);
    }
    return !s.failed && scan_finish(&s);
}

bool rules_parse(struct slice text, struct rules *rules, struct error *err)
{
    struct raw_event raw_event = {0};
    bool ok = read_map(&raw_event, as_utf8(text, &rules->arena), rules, err);
    raw_event_free(&raw_event);
    if (!ok || rules->events.count == 0)
        return ok;
    struct event *events = rules->events.items;
    qsort(events, rules->events.count, sizeof *events, by_id);
    for (size_t i = 1; i < rules->events.count; i++)
        if (slice_equal(events[i - 1].id, events[i].id))
            return error_reject(err, REJECT_INVALID_FIELD, "rule %s is given twice",
                                text_quote(slice_from(events[i].id, RULE_PREFIX.len)).text);
    return true;
}
