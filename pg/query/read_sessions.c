#include "core/base/instant.h"
#include "core/base/text.h"
#include "pg/query/listing.h"

/* Within a layer, the session's own counters would tell of other layers, so its entries are counted. */
#define RECORD_COUNT                                                                                         \
    "CASE WHEN s.pruned_at IS NOT NULL THEN 0 WHEN $2 IS NULL THEN s.record_count ELSE (SELECT count(*) "    \
    "FROM entry e WHERE e.session = s.id AND e.kind = 0 AND NOT e.conflict AND " SCOPE_ENTRY ") END"
#define LAST_EVENT_AT                                                                                        \
    "CASE WHEN $2 IS NULL THEN s.last_event_at ELSE (SELECT e.kafka_time FROM entry e "                      \
    "WHERE e.session = s.id AND " SCOPE_ENTRY " ORDER BY e.position DESC LIMIT 1) END"
#define ITS_ADVISORIES "FROM advisory a WHERE a.session = s.id AND " SCOPE_ADVISORY

/* A prefix is a range, which the index of names can serve: no name sorts after 128 of U+10FFFF. */
#define LIST_SESSIONS(past, direction)                                                                       \
    "SELECT s.id, s.id, s.tenant, s.session_id, " RECORD_COUNT ", (SELECT count(*) " ITS_ADVISORIES          \
    "), " LAST_EVENT_AT ", s.pruned_at, s.state, s.split, "                                                  \
    "(SELECT true FROM redaction x WHERE x.session = s.id LIMIT 1), "                                        \
    "opening.task_id, coalesce(opening.content_exact, convert_to(opening.content, 'UTF8')) "                 \
    "FROM session s LEFT JOIN LATERAL (SELECT * FROM entry e WHERE e.session = s.id AND "                    \
    "e.position = s.start_position AND s.pruned_at IS NULL AND " SCOPE_ENTRY " LIMIT 1) opening ON true "    \
    "WHERE " SCOPE_SESSION " AND s.entry_count > 0 AND ($3 = 0 OR s.id " past " $3) "                        \
    "AND ($5 IS NULL OR s.session_id = $5) "                                                                 \
    "AND ($6 IS NULL OR s.session_id >= $6 AND s.session_id <= $6 || repeat(chr(1114111), 128)) "            \
    "AND ($7 < 0 OR s.state = $7) AND ($8 IS NULL OR opening.task_id = $8) "                                 \
    "AND (NOT $9 OR (SELECT true " ITS_ADVISORIES " LIMIT 1)) "                                              \
    "AND ($10 IS NULL OR " LAST_EVENT_AT " >= $10) AND ($11 IS NULL OR " LAST_EVENT_AT " < $11) "            \
    "ORDER BY s.id " direction " LIMIT nullif($4, 0)"

struct session_listing {
    const struct scope *scope;
    EACH(struct session_view);
    void *context;
};

static bool take_session(void *context, struct row *r, struct arena *arena, struct error *err)
{
    (void)arena;
    const struct session_listing *l = context;
    struct session_view s = {.whole = !l->scope->layer.ptr};
    s.id = row_int(r);
    s.tenant = row_bytes(r);
    s.session_id = row_bytes(r);
    s.record_count = (uint32_t)row_int(r);
    s.advisory_count = (uint32_t)row_int(r);
    s.last_event_at = row_instant(r);
    s.pruned_at = row_instant(r);
    if (s.whole) {
        int64_t state = row_int(r);
        if (state < SESSION_OPEN || state > SESSION_SEALED)
            return error_set(err, ERROR_FATAL, "the row of session %s is damaged; run 'loopseal verify'",
                             text_quote(s.session_id).text);
        s.state = (enum session_state)state;
        s.split = row_bool(r);
        s.redacted = row_bool(r);
        s.task_id = row_bytes(r);
        s.intent = row_bytes(r);
    }
    return l->each(l->context, &s, err);
}

/* -1 for any. */
static bool parse_state(struct slice name, int64_t *state, struct error *err)
{
    *state = -1;
    for (enum session_state s = SESSION_OPEN; s <= SESSION_SEALED; s++)
        if (slice_equal(name, slice_of(session_state_name(s))))
            *state = s;
    return !name.ptr || *state >= 0 ||
           error_set(err, ERROR_INPUT, "the state %s is none of open, waiting and sealed",
                     text_quote(name).text);
}

bool read_sessions(struct db *db, const struct scope *scope, const struct session_filter *filter,
                   struct page *page, EACH(struct session_view), void *context, struct error *err)
{
    int64_t state;
    if (!parse_state(filter->state, &state, err) || !listing_text("session", filter->session_id, err) ||
        !listing_text("prefix", filter->prefix, err) || !listing_text("task", filter->task_id, err))
        return false;
    if ((filter->state.ptr || filter->task_id.ptr) &&
        !scope_whole_tenant(scope, "a filter by state or task", err))
        return false;

    struct params p = {0};
    listing_params(&p, scope, page);
    params_text(&p, filter->session_id);
    params_text(&p, filter->prefix);
    params_int(&p, state);
    params_text(&p, filter->task_id);
    params_bool(&p, filter->flagged);
    listing_period(&p, filter->last_event);
    const char *sql = filter->oldest_first ? LIST_SESSIONS(">", "ASC") : LIST_SESSIONS("<", "DESC");
    struct session_listing l = {scope, each, context};
    return listing_run(db, "list the sessions", sql, &p, page, take_session, &l, err);
}

struct session_copies {
    struct arena *arena;
    struct session_view *next;
};

static bool copy_session(void *context, const struct session_view *s, struct error *err)
{
    (void)err;
    struct session_copies *k = context;
    struct session_view *copy = k->next++;
    *copy = *s;
    copy->tenant = arena_copy(k->arena, s->tenant);
    copy->session_id = arena_copy(k->arena, s->session_id);
    copy->task_id = arena_copy(k->arena, s->task_id);
    copy->intent = arena_copy(k->arena, s->intent);
    return true;
}

bool read_each_session(struct db *db, const struct scope *scope, const struct session_filter *filter,
                       EACH(struct session_view), void *context, struct error *err)
{
    SCOPED_ARENA(arena);
    struct session_view sessions[32];
    struct page page = {.limit = COUNT_OF(sessions)};
    do {
        arena_reset(&arena);
        struct session_copies k = {&arena, sessions};
        if (!read_sessions(db, scope, filter, &page, copy_session, &k, err))
            return false;
        for (const struct session_view *s = sessions; s < k.next; s++)
            if (!each(context, s, err))
                return false;
        page.cursor = page.next;
    } while (page.next);
    return true;
}

bool read_session(struct db *db, const struct scope *scope, struct slice session_id, struct arena *arena,
                  struct session_view *out, struct error *err)
{
    *out = (struct session_view){0};
    struct session_filter filter = {.session_id = session_id.ptr ? session_id : SLICE("")};
    struct page page = {.limit = 1};
    if (!read_sessions(db, scope, &filter, &page, copy_session, &(struct session_copies){arena, out}, err))
        return false;
    return !page.next ||
           error_set(err, ERROR_INPUT, "several tenants have a session %s, such as %s; name one",
                     text_quote(session_id).text, text_quote(out->tenant).text);
}
