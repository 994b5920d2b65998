#include "schema/json/fields.h"

#include "core/base/text.h"

bool json_starts_object(struct slice text)
{
    struct scanner s = scan_start(scan_without_bom(text), NULL, NULL, NULL);
    return scan_peek(&s) == '{';
}

static bool is_scalar_branch(struct slice name)
{
    static const char *const branches[] = {"string", "long", "int", "boolean", "double", "float"};
    for (size_t i = 0; i < COUNT_OF(branches); i++)
        if (slice_equal(name, slice_of(branches[i])))
            return true;
    return false;
}

/* At an object: if it is Avro's JSON form of a union, enters it as far as the value. Where a map is wanted,
 * {"string":"x"} is a map with one key. */
static bool enter_union(struct scanner *s, bool map_wanted, struct nest *nest)
{
    struct scanner inside = *s;
    struct slice name;
    if (!scan_enter(&inside, '{', nest) || !scan_member(&inside, nest, &name))
        return false;
    char c = scan_peek(&inside);
    bool fits = c == '{'   ? slice_equal(name, SLICE("map"))
                : c == '[' ? slice_equal(name, SLICE("array"))
                           : !map_wanted && is_scalar_branch(name);
    struct scanner after = inside;
    if (!fits || !scan_skip(&after) || scan_peek(&after) != '}')
        return false;
    *s = inside;
    return true;
}

/* Takes a value without keeping what an array or object holds. */
static void take_flat(struct scanner *s, struct value *v)
{
    char c = scan_peek(s);
    *v = (struct value){0};
    if (c != '{' && c != '[') {
        if (scan_scalar(s, &v->text, &v->plain) && v->text.ptr)
            v->shape = SHAPE_TEXT;
        return;
    }
    struct scanner inside = *s;
    inside.at++;
    char first = scan_peek(&inside);
    v->shape = first == '}' || first == ']' ? SHAPE_EMPTY : c == '{' ? SHAPE_MAP : SHAPE_LIST;
    scan_skip(s);
}

static void take_item(struct scanner *s, struct value *v)
{
    struct nest wrapper;
    bool wrapped = scan_peek(s) == '{' && enter_union(s, false, &wrapper);
    take_flat(s, v);
    if (wrapped)
        scan_item(s, &wrapper);
}

static void take_items(struct raw_event *raw, struct scanner *s, char opener, struct value *v)
{
    struct nest nest;
    struct slice key;
    struct value item;
    *v = (struct value){.shape = opener == '{' ? SHAPE_MAP : SHAPE_LIST};
    if (!scan_enter(s, opener, &nest))
        return;
    while (opener == '{' && scan_member(s, &nest, &key)) {
        take_item(s, &item);
        raw_event_add_pair(raw, v, key, &item);
    }
    while (opener == '[' && scan_item(s, &nest)) {
        take_item(s, &item);
        raw_event_add_item(raw, v, &item);
    }
    raw_event_close(raw, v);
}

void json_take_field(struct raw_event *raw, struct scanner *s, enum field field)
{
    struct nest wrapper;
    struct value v;
    bool wrapped = scan_peek(s) == '{' && enter_union(s, field == FIELD_ATTRIBUTES, &wrapper);
    char c = scan_peek(s);
    if (c == '{' || c == '[')
        take_items(raw, s, c, &v);
    else
        take_flat(s, &v);
    if (wrapped)
        scan_item(s, &wrapper);
    raw_event_set(raw, field, &v);
}

bool json_read_fields(struct raw_event *raw, struct slice text, struct arena *arena, struct error *err)
{
    struct scanner s = scan_start(scan_without_bom(text), arena, &raw->scratch, err);
    struct nest nest;
    struct slice name;
    raw_event_begin(raw, arena, false);
    if (!scan_enter(&s, '{', &nest))
        return false;
    while (scan_member(&s, &nest, &name)) {
        enum field field = field_find(name);
        if (raw_event_ignores(raw, field))
            scan_skip(&s);
        else
            json_take_field(raw, &s, field);
        if (s.failed)
            return error_prefix(err, "%s",
                                field == FIELD_UNKNOWN ? text_quote(name).text : field_name(field));
        if (field == FIELD_UNKNOWN)
            raw_event_note_unknown(raw, name);
    }
    return !s.failed && scan_finish(&s);
}
