#include "core/session/session_set.h"

#include "core/base/instant.h"

struct session_set session_set_new(const struct policy *policy, uint64_t seed)
{

    return (struct session_set){.engine = engine_new(policy, seed), .seed = seed};
}

void session_set_free(struct session_set *r)
{
    for (size_t i = 0; i < r->named.count; i++)
        session_free(r->named.items[i]);
    free(r->named.items);
    free(r->opened.items);
    table_free(&r->by_name);
    engine_free(r->engine);
}

static bool is_session_of(const struct session *s, const struct event *e)
{
    const struct session_summary *summary = session_summary(s);
    return slice_equal(summary->session_id, e->session_id) && slice_equal(summary->tenant, e->tenant);
}

static struct session *look_up(struct session_set *r, const struct event *e)
{
    uint64_t hash = table_hash(table_hash(r->seed, e->tenant), e->session_id);
    uint32_t item;
    for (struct table_probe p = table_probe(&r->by_name, hash); table_next(&p, &item);)
        if (is_session_of(r->named.items[item], e))
            return r->named.items[item];
    struct session *s = session_new(r->engine, e->tenant, e->session_id);
    table_add(&r->by_name, hash, (uint32_t)r->named.count);
    VEC_PUSH(r->named, s);
    return s;
}

struct session *session_set_find(struct session_set *r, const struct event *e, bool *fresh)
{
    size_t before = r->named.count;
    if (!r->latest || !is_session_of(r->latest, e))
        r->latest = look_up(r, e);
    if (fresh)
        *fresh = r->named.count > before;
    return r->latest;
}

bool session_set_apply(struct session_set *r, const struct event *e, struct outcome *out, struct error *err)
{
    struct session *s = session_set_find(r, e, NULL);
    if (!session_apply(s, e, INSTANT_NONE, out, err))
        return false;
    if (out->position == 1)
        VEC_PUSH(r->opened, s);
    return true;
}
