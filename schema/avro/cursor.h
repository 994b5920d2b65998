/* schema/avro/cursor.h: Avro's binary encoding, read with every length and index checked.
 * A failure rejects the input with ERR_MALFORMED, or ERR_TOO_LARGE past a limit of an event. */
#ifndef SCHEMA_AVRO_CURSOR_H
#define SCHEMA_AVRO_CURSOR_H

#include "core/session/event.h"
#include "schema/avro/plan.h"

enum {
    CURSOR_MAX_VARINT = 10,
};

struct cursor {
    const char *start, *at, *end;
    uint32_t depth;
    uint64_t steps; /* Record fields visited. Zero-size fields can outnumber the bytes, so this is bounded. */
    bool truncated; /* The failure was that the input ended. */
    struct error *err;
};

/* An array or map that is being read. Zero is its start. */
struct blocks {
    int64_t left, total;
    const char *end; /* Of the current block, if it gave its size. */
};

static inline struct cursor cursor_over(struct slice bytes, struct error *err)
{
    const char *start = bytes.ptr ? bytes.ptr : "";
    return (struct cursor){.start = start, .at = start, .end = start + bytes.len, .err = err};
}

static inline size_t cursor_left(const struct cursor *c)
{
    return (size_t)(c->end - c->at);
}

__attribute__((cold, format(printf, 2, 3))) bool cursor_malformed(struct cursor *c, const char *format, ...);
MUST_CHECK bool cursor_varint(struct cursor *c, int64_t *value);
__attribute__((cold)) bool cursor_bad_length(struct cursor *c, int64_t len);

static inline MUST_CHECK bool cursor_long(struct cursor *c, int64_t *value)
{
    const unsigned char *at = (const unsigned char *)c->at;
    int64_t zigzag;
    if (cursor_left(c) >= 1 && at[0] < 0x80) {
        zigzag = at[0];
        c->at += 1;
    } else if (cursor_left(c) >= 2 && at[1] < 0x80) {
        zigzag = (at[0] & 0x7f) | at[1] << 7;
        c->at += 2;
    } else {
        int64_t longer = 0; /* Apart, so that *value can stay in a register. */
        bool ok = cursor_varint(c, &longer);
        *value = longer;
        return ok;
    }
    *value = zigzag >> 1 ^ -(zigzag & 1);
    return true;
}

static inline MUST_CHECK bool cursor_fixed(struct cursor *c, int64_t len, struct slice *out)
{
    if ((uint64_t)len > cursor_left(c)) {
        cursor_bad_length(c, len);
        return false;
    }
    *out = (struct slice){c->at, (size_t)len};
    c->at += len;
    return true;
}

static inline MUST_CHECK bool cursor_bytes(struct cursor *c, struct slice *out)
{
    int64_t len;
    return cursor_long(c, &len) && cursor_fixed(c, len, out);
}

/* Reads which branch of a union, or which symbol of an enum. NULL on failure. */
static inline const struct plan_member *cursor_member(struct cursor *c, const struct plan_type *type)
{
    int64_t index;
    if (!cursor_long(c, &index))
        return NULL;
    if ((uint64_t)index < type->count)
        return &type->members[index];
    cursor_malformed(c, "index %lld is outside %s of %zu", (long long)index,
                     type->kind == PLAN_ENUM ? "an enum" : "a union", type->count);
    return NULL;
}

/* The type of the next value: `type`, or the branch that it takes. NULL on failure. */
static inline const struct plan_type *cursor_resolve(struct cursor *c, const struct plan_type *type)
{
    if (type->kind != PLAN_UNION)
        return type;
    const struct plan_member *branch = cursor_member(c, type);
    return branch ? branch->type : NULL;
}

/* Goes one level into a record, array or map. The caller lowers c->depth at its end. */
MUST_CHECK bool cursor_enter(struct cursor *c, const struct plan_type *type);
/* Sets *more to whether another item follows. */
MUST_CHECK bool cursor_next(struct cursor *c, struct blocks *b, bool *more);
/* Checks and skips one value. */
MUST_CHECK bool cursor_skip(struct cursor *c, const struct plan_type *type);
/* Finds the end of a value that may break the limits on items and depth. Its time and memory are bounded. */
MUST_CHECK bool cursor_find_end(struct cursor *c, const struct plan_type *type);

#endif
