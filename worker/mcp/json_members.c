#include "worker/mcp/json_members.h"

#include "schema/json/scan.h"

enum {
    MAX_MEMBERS = 1000,
};

bool json_members_read(struct slice json, char opener, struct arena *arena, struct json_members *out,
                       struct error *err)
{
    *out = (struct json_members){0};
    if (!json.ptr)
        return true;
    SCOPED_BUF(scratch);
    SCOPED_BUF(list);
    struct scanner s = scan_start(json, arena, &scratch, err);
    s.max_items = UINT32_MAX; /* The decoder applies an event's limits, and can name the field. */
    struct nest nest;
    struct json_member member = {0};
    bool ok = scan_enter(&s, opener, &nest);
    while (ok && (opener == '{' ? scan_member(&s, &nest, &member.key) : scan_item(&s, &nest))) {
        scan_peek(&s);
        const char *start = s.at;
        ok = scan_skip(&s) && (nest.count <= MAX_MEMBERS ||
                               error_reject(err, REJECT_TOO_LARGE, "more than %d members", MAX_MEMBERS));
        member.value = (struct slice){start, (size_t)(s.at - start)};
        if (ok)
            buf_bytes(&list, &member, sizeof member);
    }
    out->count = list.len / sizeof member;
    out->items = memcpy(arena_alloc(arena, out->count, sizeof member), buf_slice(&list).ptr, list.len);
    return ok && !s.failed && scan_finish(&s);
}

struct slice json_members_get(const struct json_members *m, const char *key)
{
    for (size_t i = 0; i < m->count; i++)
        if (slice_equal(m->items[i].key, slice_of(key)) && !slice_equal(m->items[i].value, SLICE("null")))
            return m->items[i].value;
    return (struct slice){0};
}

struct slice json_members_text(const struct json_members *m, const char *key, struct arena *arena)
{
    SCOPED_BUF(scratch);
    struct slice value = json_members_get(m, key), text;
    if (!slice_starts(value, SLICE("\"")))
        return (struct slice){0};
    struct error unused;
    struct scanner s = scan_start(value, arena, &scratch, &unused);
    return scan_scalar(&s, &text, &(bool){false}) ? text : (struct slice){0};
}
