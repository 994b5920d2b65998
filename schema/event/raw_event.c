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
    table_free(&raw->unknown_by_name);
    arena_free(&raw->unknown_names);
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

void raw_event_note_unknown(struct raw_event *raw, struct slice name)
{
    if (!raw->warn || raw->unknown.count == UNKNOWN_MAX_NAMES)
        return;
    if (name.len > UNKNOWN_MAX_BYTES)
        name.len = UNKNOWN_MAX_BYTES;
    uint64_t hash = table_hash(0, name);
    uint32_t item;
    for (struct table_probe p = table_probe(&raw->unknown_by_name, hash); table_next(&p, &item);)
        if (slice_equal(raw->unknown.items[item], name))
            return;
    table_add(&raw->unknown_by_name, hash, (uint32_t)raw->unknown.count);
    VEC_PUSH(raw->unknown, arena_copy(&raw->unknown_names, name));

    char message[256];
    (void)snprintf(message, sizeof message, "ignoring the unknown field %s%s", text_quote(name).text,
                   raw->unknown.count == UNKNOWN_MAX_NAMES ? ", and any further ones without a warning" : "");
    raw->warn(message);
}
