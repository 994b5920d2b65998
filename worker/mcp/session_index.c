#include "worker/mcp/session_index.h"

struct indexed_session *session_index_get(struct session_index *x, struct slice session_id)
{
    uint32_t number = names_intern(&x->session_ids, x->seed, session_id);
    if (number == x->sessions.count)
        VEC_PUSH(x->sessions, (struct indexed_session){0});
    return &x->sessions.items[number];
}

void session_index_add(struct session_index *x, const struct event *e)
{
    struct indexed_session *s = session_index_get(x, e->session_id);
    if (!e->id.ptr || names_find(&s->ids, x->seed, e->id) != NAME_NONE)
        return;
    names_intern(&s->ids, x->seed, e->id);
    if (e->claim.ptr)
        names_intern(&s->claims, x->seed, e->claim);
    if (e->kind != EVENT_RECORD)
        return;
    uint32_t task = names_intern(&s->tasks, x->seed, e->task_id);
    if (task == s->chain_ends.count)
        VEC_PUSH(s->chain_ends, e->hash);
    else
        s->chain_ends.items[task] = e->hash;
}

struct hash session_index_chain_end(struct session_index *x, struct slice session_id, struct slice task_id)
{
    const struct indexed_session *s = session_index_get(x, session_id);
    uint32_t task = names_find(&s->tasks, x->seed, task_id);
    return task == NAME_NONE ? (struct hash){{0}} : s->chain_ends.items[task];
}

bool session_index_has(struct session_index *x, struct slice session_id, struct slice id)
{
    const struct indexed_session *s = session_index_get(x, session_id);
    if (slice_starts(id, CLAIM_PREFIX))
        return names_find(&s->claims, x->seed, slice_from(id, CLAIM_PREFIX.len)) != NAME_NONE;
    return names_find(&s->ids, x->seed, id) != NAME_NONE;
}

void session_index_free(struct session_index *x)
{
    for (size_t i = 0; i < x->sessions.count; i++) {
        struct indexed_session *s = &x->sessions.items[i];
        names_free(&s->ids);
        names_free(&s->claims);
        names_free(&s->tasks);
        free(s->chain_ends.items);
    }
    free(x->sessions.items);
    names_free(&x->session_ids);
    *x = (struct session_index){.seed = x->seed};
}
