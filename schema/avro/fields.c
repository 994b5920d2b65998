#include "schema/avro/fields.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"

static bool take_digits(struct raw_event *raw, struct cursor *c, struct slice *text)
{
    int64_t number;
    char digits[24];
    if (!cursor_long(c, &number))
        return false;
    (void)snprintf(digits, sizeof digits, "%" PRId64, number);
    *text = arena_copy(raw->arena, slice_of(digits));
    return true;
}

static bool take_symbol(struct raw_event *raw, struct cursor *c, const struct plan_type *type,
                        struct slice *text)
{
    const struct plan_member *symbol = cursor_member(c, type);
    if (symbol)
        *text = arena_copy(raw->arena, symbol->name);
    return symbol != NULL;
}

/* Takes a value of any type but a union, without keeping what a record, array or map holds. */
static bool take_flat(struct raw_event *raw, struct cursor *c, const struct plan_type *type, struct value *v)
{
    bool zero = cursor_left(c) > 0 && *c->at == 0;
    *v = (struct value){.shape = SHAPE_TEXT};
    switch (type->kind) {
    case PLAN_BYTES:
    case PLAN_STRING:
        return cursor_bytes(c, &v->text);
    case PLAN_FIXED:
        return cursor_fixed(c, (int64_t)type->count, &v->text);
    case PLAN_INT:
    case PLAN_LONG:
        return take_digits(raw, c, &v->text);
    case PLAN_ENUM:
        return take_symbol(raw, c, type, &v->text);
    case PLAN_BOOLEAN:
        v->text = zero ? SLICE("false") : SLICE("true");
        break;
    case PLAN_RECORD:
        v->shape = type->count ? SHAPE_MAP : SHAPE_EMPTY;
        break;
    case PLAN_ARRAY:
    case PLAN_MAP:
        v->shape = zero ? SHAPE_EMPTY : type->kind == PLAN_MAP ? SHAPE_MAP : SHAPE_LIST;
        break;
    default:
        v->shape = type->kind == PLAN_NULL ? SHAPE_NULL : SHAPE_FLOAT;
    }
    return cursor_skip(c, type);
}

static bool take_item(struct raw_event *raw, struct cursor *c, const struct plan_type *type, struct value *v)
{
    type = cursor_resolve(c, type);
    return type && take_flat(raw, c, type, v);
}

static bool take_blocks(struct raw_event *raw, struct cursor *c, const struct plan_type *type,
                        struct value *v)
{
    struct blocks blocks = {0};
    struct slice key = {0};
    struct value item;
    bool more;
    while (cursor_next(c, &blocks, &more)) {
        if (!more)
            return true;
        if ((type->kind == PLAN_MAP && !cursor_bytes(c, &key)) || !take_item(raw, c, type->items, &item))
            return false;
        if (type->kind == PLAN_MAP)
            raw_event_add_pair(raw, v, key, &item);
        else
            raw_event_add_item(raw, v, &item);
    }
    return false;
}

/* A record is read as the object that it would be in JSON. */
static bool take_nested(struct raw_event *raw, struct cursor *c, const struct plan_type *type,
                        struct value *v)
{
    *v = (struct value){.shape = type->kind == PLAN_ARRAY ? SHAPE_LIST : SHAPE_MAP};
    if (!cursor_enter(c, type) || (type->kind != PLAN_RECORD && !take_blocks(raw, c, type, v)))
        return false;
    for (size_t i = 0; i < type->count; i++) {
        struct value item;
        if (!take_item(raw, c, type->members[i].type, &item))
            return false;
        raw_event_add_pair(raw, v, arena_copy(raw->arena, type->members[i].name), &item);
    }
    c->depth--;
    raw_event_close(raw, v);
    return true;
}

static inline bool take_field(struct raw_event *raw, struct cursor *c, const struct plan_member *member)
{
    if (raw_event_ignores(raw, member->field)) {
        if (member->field == FIELD_UNKNOWN)
            raw_event_note_unknown(raw, member->name);
        return cursor_skip(c, member->type);
    }
    const struct plan_type *type = cursor_resolve(c, member->type);
    if (!type)
        return false;
    if (type->kind == PLAN_NULL)
        return true;
    if (type->kind == PLAN_STRING) {
        struct slice text;
        if (!cursor_bytes(c, &text))
            return false;
        raw_event_set_text(raw, member->field, text);
        return true;
    }
    struct value v;
    bool ok = plan_is_nested(type) ? take_nested(raw, c, type, &v) : take_flat(raw, c, type, &v);
    if (ok)
        raw_event_set(raw, member->field, &v);
    return ok;
}

bool datum_read_fields(struct raw_event *raw, const struct plan *plan, struct cursor *c, struct arena *arena)
{
    raw_event_begin(raw, arena, true);
    const struct plan_type *record = cursor_resolve(c, plan->root);
    if (!record)
        return false;
    if (record->kind != PLAN_RECORD)
        return error_reject(c->err, REJECT_MALFORMED, "the Avro value is not a record");
    if (!cursor_enter(c, record))
        return false;
    for (size_t i = 0; i < record->count; i++) {
        const struct plan_member *member = &record->members[i];
        if (!take_field(raw, c, member))
            return error_prefix(c->err, "%s",
                                member->field == FIELD_UNKNOWN ? text_quote(member->name).text
                                                               : field_name(member->field));
    }
    c->depth--;
    return true;
}
