#include "schema/avro/cursor.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_STEPS = 2 * EVENT_MAX_BYTES,
    MAX_FIND_END_DEPTH = 1000000,
};

bool cursor_malformed(struct cursor *c, const char *format, ...)
{
    char what[256];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(what, sizeof what, format, args);
    va_end(args);
    return error_reject(c->err, REJECT_MALFORMED, "invalid Avro at byte %td: %s", c->at - c->start, what);
}

bool cursor_varint(struct cursor *c, int64_t *value)
{
    uint64_t zigzag = 0;
    *value = 0;
    for (int shift = 0; c->at < c->end; shift += 7) {
        unsigned char byte = (unsigned char)*c->at++;
        if (shift == 63 && byte > 1)
            return cursor_malformed(c, "an integer has more than 64 bits");
        zigzag |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = (int64_t)(zigzag >> 1) ^ -(int64_t)(zigzag & 1);
            return true;
        }
    }
    c->truncated = true;
    return cursor_malformed(c, "the data ends early");
}

bool cursor_bad_length(struct cursor *c, int64_t len)
{
    c->truncated = len > 0;
    if (len > EVENT_MAX_BYTES)
        return error_reject(c->err, REJECT_TOO_LARGE,
                            "a value claims %lld bytes; the limit of an event is %d", (long long)len,
                            EVENT_MAX_BYTES);
    return cursor_malformed(c, "a length is %lld, with %zu bytes left", (long long)len, cursor_left(c));
}

static bool check_depth(struct cursor *c, uint32_t more)
{
    return more <= EVENT_MAX_DEPTH - c->depth ||
           error_reject(c->err, REJECT_TOO_LARGE, "values are nested more than %d deep", EVENT_MAX_DEPTH);
}

bool cursor_enter(struct cursor *c, const struct plan_type *type)
{
    if (!check_depth(c, 1))
        return false;
    c->depth++;
    c->steps += type->count;
    return c->steps <= MAX_STEPS ||
           error_reject(c->err, REJECT_TOO_LARGE, "its records have more than %d fields in all", MAX_STEPS);
}

static bool next_block(struct cursor *c, struct blocks *b)
{
    if (b->end && b->end != c->at)
        return cursor_malformed(c, "a block's items do not have the size that it gave");
    int64_t count;
    if (!cursor_long(c, &count))
        return false;
    if (count > EVENT_MAX_ITEMS - b->total || count < b->total - EVENT_MAX_ITEMS)
        return error_reject(c->err, REJECT_TOO_LARGE, "a list or map has more than %d items",
                            EVENT_MAX_ITEMS);
    b->end = NULL;
    b->left = count < 0 ? -count : count;
    b->total += b->left;
    if (count >= 0)
        return true;
    struct slice block;
    if (!cursor_bytes(c, &block))
        return false;
    b->end = c->at;
    c->at = block.ptr;
    return true;
}

bool cursor_next(struct cursor *c, struct blocks *b, bool *more)
{
    if (b->left == 0 && !next_block(c, b))
        return false;
    *more = b->left > 0;
    b->left -= *more;
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): cursor_enter bounds the depth. */
static bool skip_items(struct cursor *c, const struct plan_type *type)
{
    struct blocks blocks = {0};
    struct slice key;
    bool more;
    while (cursor_next(c, &blocks, &more)) {
        if (!more)
            return true;
        if ((type->kind == PLAN_MAP && !cursor_bytes(c, &key)) || !cursor_skip(c, type->items))
            return false;
        if (type->kind == PLAN_ARRAY && type->items->zero_size)
            blocks.left = 0;
    }
    return false;
}

static bool skip_nested(struct cursor *c, const struct plan_type *type)
{
    if (!cursor_enter(c, type) || (type->kind != PLAN_RECORD && !skip_items(c, type)))
        return false;
    for (size_t i = 0; i < type->count; i++)
        if (!cursor_skip(c, type->members[i].type))
            return false;
    c->depth--;
    return true;
}

bool cursor_skip(struct cursor *c, const struct plan_type *type)
{
    struct slice bytes;
    int64_t number;
    type = cursor_resolve(c, type);
    if (!type)
        return false;
    if (type->zero_size)
        return check_depth(c, type->depth);
    switch (type->kind) {
    case PLAN_BOOLEAN:
        return cursor_fixed(c, 1, &bytes) &&
               ((unsigned char)bytes.ptr[0] <= 1 || cursor_malformed(c, "a boolean is neither 0 nor 1"));
    case PLAN_INT:
    case PLAN_LONG:
        return cursor_long(c, &number);
    case PLAN_FLOAT:
        return cursor_fixed(c, 4, &bytes);
    case PLAN_DOUBLE:
        return cursor_fixed(c, 8, &bytes);
    case PLAN_BYTES:
    case PLAN_STRING:
        return cursor_bytes(c, &bytes);
    case PLAN_FIXED:
        return cursor_fixed(c, (int64_t)type->count, &bytes);
    case PLAN_ENUM:
        return cursor_member(c, type) != NULL;
    default:
        return skip_nested(c, type);
    }
}
/* NOLINTEND(misc-no-recursion) */

/* A record, array or map that cursor_find_end is inside. */
struct frame {
    const struct plan_type *type;
    uint64_t left; /* Fields of the record, or items of the block. */
};

/* Sets *next to the type of the frame's next value, or to NULL at its end. */
static bool advance(struct cursor *c, struct frame *f, const struct plan_type **next)
{
    const struct plan_type *type = f->type;
    struct slice key;
    *next = NULL;
    if (type->kind == PLAN_RECORD) {
        if (f->left > 0)
            *next = type->members[type->count - f->left--].type;
        return true;
    }
    if (f->left == 0) {
        int64_t count, size;
        if (!cursor_long(c, &count) || (count < 0 && !cursor_long(c, &size)))
            return false;
        if (count == 0)
            return true;
        f->left = count < 0 ? -(uint64_t)count : (uint64_t)count;
    }
    f->left = type->kind == PLAN_ARRAY && type->items->zero_size ? 0 : f->left - 1;
    *next = type->items;
    return type->kind == PLAN_ARRAY || cursor_bytes(c, &key);
}

bool cursor_find_end(struct cursor *c, const struct plan_type *type)
{
    VEC(struct frame) stack = {0};
    bool ok = true;
    while (ok && type) {
        type = cursor_resolve(c, type);
        ok = type && ++c->steps <= MAX_STEPS && stack.count < MAX_FIND_END_DEPTH;
        if (ok && !type->zero_size && plan_is_nested(type))
            VEC_PUSH(stack, (struct frame){type, type->count});
        else if (ok && !type->zero_size)
            ok = cursor_skip(c, type);
        type = NULL;
        while (ok && !type && stack.count > 0) {
            ok = advance(c, &stack.items[stack.count - 1], &type);
            stack.count -= !type;
        }
    }
    free(stack.items);
    return ok;
}
