#include "pg/query/finalize_query.h"

#include "core/base/instant.h"

#define SELECT_CLOSING                                                                                       \
    "SELECT s.tenant, s.session_id, s.state, s.record_count, s.last_event_at, s.kafka_partition, "           \
    "CASE WHEN s.state = 1 THEN (SELECT e.refs FROM entry e WHERE e.session = s.id AND e.kind = 3 "          \
    "ORDER BY e.position DESC LIMIT 1) END FROM session s "

struct collector {
    struct arena *arena;
    struct finalize_targets *out;
};

static bool collect(void *context, const PGresult *result, struct error *err)
{
    (void)err;
    const struct collector *to = context;
    struct row r = {.result = result};
    struct finalize_target c = {0};
    c.tenant = arena_copy(to->arena, row_bytes(&r));
    c.session_id = arena_copy(to->arena, row_bytes(&r));
    c.state = (enum session_state)row_int(&r);
    c.record_count = (uint32_t)row_int(&r);
    c.last_event_at = row_instant(&r);
    c.sent.partition = (int32_t)row_int(&r);
    struct slices required = row_texts(&r, to->arena);
    struct slice *copies = arena_alloc(to->arena, required.count, sizeof *copies);
    for (size_t i = 0; i < required.count; i++)
        copies[i] = arena_copy(to->arena, required.items[i]);
    c.required = (struct slices){copies, required.count};
    VEC_PUSH(*to->out, c);
    return true;
}

bool finalize_query_session(struct db *db, const struct scope *scope, struct slice session_id,
                            struct arena *arena, struct finalize_targets *out, struct error *err)
{
    static const char sql[] = SELECT_CLOSING "WHERE s.session_id = $3 AND " SCOPE_SESSION;
    struct params p = {0};
    scope_params(&p, scope);
    params_text(&p, session_id);
    size_t before = out->count;
    if (!db_stream(db, "find the session", sql, &p, collect, &(struct collector){arena, out}, err))
        return false;
    if (out->count == before)
        VEC_PUSH(*out, (struct finalize_target){.tenant = scope->tenant,
                                                .session_id = session_id,
                                                .last_event_at = INSTANT_NONE,
                                                .sent.partition = -1});
    return true;
}

bool finalize_query_idle(struct db *db, const struct scope *scope, const struct idleness *idle,
                         struct arena *arena, struct finalize_targets *out, struct error *err)
{
    static const char sql[] =
        SELECT_CLOSING "LEFT JOIN (SELECT kafka_partition, max(last_event_at) AS reached FROM session "
                       "WHERE kafka_partition = ANY ($5) GROUP BY 1) lagging USING (kafka_partition) "
                       "WHERE s.state <> 2 AND s.record_count > 0 AND " SCOPE_SESSION
                       " AND s.last_event_at + $4 * interval '1 millisecond' < least($3, lagging.reached) "
                       "ORDER BY s.id";
    struct params p = {0};
    scope_params(&p, scope);
    params_instant(&p, idle->now);
    params_int(&p, idle->for_ms);
    params_ints(&p, idle->lagging, idle->lagging_count);
    return db_stream(db, "find the idle sessions", sql, &p, collect, &(struct collector){arena, out}, err);
}

bool finalize_query_accepted(struct db *db, const char *topic, const struct finalize_target *c,
                             struct error *err)
{
    static const char sql[] = "SELECT code, message FROM rejection WHERE tenant = $1 AND session_id = $2 "
                              "AND topic = $3 AND kafka_partition = $4 AND kafka_offset = $5";
    struct params p = {0};
    params_text(&p, c->tenant);
    params_text(&p, c->session_id);
    params_text(&p, slice_of(topic));
    params_int(&p, c->sent.partition);
    params_int(&p, c->sent.offset);
    SCOPED_RESULT *result = db_query(db, "look for a rejection", sql, &p, err);
    if (!result || PQntuples(result) == 0)
        return result != NULL;
    struct row r = {.result = result};
    struct slice code = row_bytes(&r), message = row_bytes(&r);
    return error_set(err, ERROR_INPUT, "%.*s: %.*s", SLICE_ARG(code), SLICE_ARG(message));
}
