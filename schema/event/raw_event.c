#include "schema/event/raw_event.h"

#include <assert.h>
#include <stdio.h>

#include "core/base/text.h"

enum {
    /* Producers choose the names, so those that are remembered are bounded, in number and in length. */
    UNKNOWN_MAX_NAMES = 1000,
    UNKNOWN_MAX_BYTES = 128,
};

void raw_event_free(struct raw_event *raw)
{
    free(raw->items.items);
    buf_free(&raw->scratch);
    free(raw->unknown.items);
    names_free(&raw->warned_names);
    *raw = (struct raw_event){0};
}

void raw_event_add_item(struct raw_event *raw, struct value *whole, const struct value *item)
{
    struct slice text = {0};
    if (item->shape == SHAPE_TEXT)
        text = item->text;
    else if (item->shape == SHAPE_EMPTY)
        text = SLICE("");
    else if (whole->stray == SHAPE_NULL)
        whole->stray = item->shape;
    VEC_PUSH(raw->items, text);
}

void raw_event_add_pair(struct raw_event *raw, struct value *whole, struct slice key,
                        const struct value *item)
{
    VEC_PUSH(raw->items, key);
    raw_event_add_item(raw, whole, item);
}

void raw_event_close(struct raw_event *raw, struct value *whole)
{
    size_t count = raw->items.count;
    assert(whole->shape == SHAPE_LIST || (whole->shape == SHAPE_MAP && count % 2 == 0));
    raw->items.count = 0;
    if (count == 0) {
        whole->shape = SHAPE_EMPTY;
        return;
    }
    struct slice *items = arena_alloc(raw->arena, count, sizeof *items);
    memcpy(items, raw->items.items, count * sizeof *items);
    whole->items = (struct slices){items, count};
}

void raw_event_warn_unknown(struct raw_event *raw)
{
    struct names *warned = &raw->warned_names;
    if (!raw->warn || raw->unknown.count == 0 || raw_event_is_foreign(raw))
        return;
    for (size_t i = 0; i < raw->unknown.count && warned->list.count < UNKNOWN_MAX_NAMES; i++) {
        struct slice name = raw->unknown.items[i];
        name.len = name.len < UNKNOWN_MAX_BYTES ? name.len : UNKNOWN_MAX_BYTES;
        if (names_find(warned, 0, name) != NAME_NONE)
            continue;
        names_intern(warned, 0, name);
        char message[256];
        (void)snprintf(message, sizeof message, "ignoring the unknown field %s%s", text_quote(name).text,
                       warned->list.count == UNKNOWN_MAX_NAMES ? ", and any further ones without a warning"
                                                               : "");
        raw->warn(message);
    }
}
