#include <strings.h>

#include "core/base/text.h"
#include "pg/query/listing.h"
#include "pg/tables/advisory_row.h"

struct advisory_listing {
    EACH(struct advisory);
    void *context;
};

static bool take_advisory(void *context, struct row *r, struct arena *arena, struct error *err)
{
    const struct advisory_listing *l = context;
    struct advisory a;
    if (!advisory_read(r, arena, &a))
        return error_set(err, ERROR_FATAL, "a stored advisory is damaged; run 'loopseal verify'");
    return l->each(l->context, &a, err);
}

static bool known_check(struct slice name, struct error *err)
{
    enum check check;
    if (!name.ptr || check_parse(name, &check))
        return true;
    SCOPED_BUF(names);
    for (check = 0; check < CHECK_COUNT; check++)
        buf_printf(&names, "%s%s", check ? ", " : "", check_name(check));
    return error_set(err, ERROR_INPUT, "the check %s is none of %s", text_quote(name).text,
                     buf_string(&names));
}

/* Takes a severity in either case, and gives it as it is stored. */
static bool known_severity(struct slice *name, struct error *err)
{
    for (enum check check = 0; name->ptr && check < CHECK_COUNT; check++) {
        struct slice known = slice_of(check_severity(check));
        if (name->len == known.len && strncasecmp(name->ptr, known.ptr, known.len) == 0) {
            *name = known;
            return true;
        }
    }
    return !name->ptr || error_set(err, ERROR_INPUT, "the severity %s is none of HIGH, MED and LOW",
                                   text_quote(*name).text);
}

#define LIST_ADVISORIES(past, direction)                                                                     \
    "SELECT a.id, " ADVISORY_COLUMNS " FROM advisory a WHERE " SCOPE_ADVISORY " AND ($3 = 0 OR a.id " past   \
    " $3) AND ($5 = 0 OR a.session = $5) AND ($6 IS NULL OR a.session = ANY (ARRAY("                         \
    "SELECT s.id FROM session s WHERE s.session_id = $6 AND " SCOPE_TENANT(                                  \
        "s") "))) "                                                                                          \
             "AND ($7 IS NULL OR a.check = $7) AND ($8 IS NULL OR a.severity = $8) "                         \
             "AND ($9 IS NULL OR a.agent_id = $9) AND ($10 IS NULL OR a.decision_hash = $10) "               \
             "AND ($11 IS NULL OR a.stored_at >= $11) AND ($12 IS NULL OR a.stored_at < $12) "               \
             "ORDER BY a.id " direction " LIMIT nullif($4, 0)"

bool read_advisories(struct db *db, const struct scope *scope, const struct advisory_filter *filter,
                     struct page *page, EACH(struct advisory), void *context, struct error *err)
{
    struct slice severity = filter->severity;
    struct hash decision = {{0}};
    if (!known_check(filter->check, err) || !known_severity(&severity, err) ||
        !listing_text("session", filter->session_id, err) || !listing_text("agent", filter->agent_id, err))
        return false;
    if (filter->decision_hash.ptr && !hash_parse(filter->decision_hash, &decision))
        return error_set(err, ERROR_INPUT, "the decision hash %s is not 64 hex digits",
                         text_quote(filter->decision_hash).text);

    struct params p = {0};
    listing_params(&p, scope, page);
    params_int(&p, filter->session);
    params_text(&p, filter->session_id);
    params_text(&p, filter->check);
    params_text(&p, severity);
    params_text(&p, filter->agent_id);
    params_bytes(&p, filter->decision_hash.ptr ? (struct slice){(const char *)decision.bytes, HASH_SIZE}
                                               : (struct slice){0});
    listing_period(&p, filter->stored);
    const char *sql = filter->oldest_first ? LIST_ADVISORIES(">", "ASC") : LIST_ADVISORIES("<", "DESC");
    struct advisory_listing l = {each, context};
    return listing_run(db, "list the advisories", sql, &p, page, take_advisory, &l, err);
}

struct seal_listing {
    EACH(struct seal_view);
    void *context;
};

static bool take_seal(void *context, struct row *r, struct arena *arena, struct error *err)
{
    (void)arena;
    const struct seal_listing *l = context;
    struct seal_view view;
    seal_read(r, &view.seal);
    view.ledger_index = row_is_null(r) ? -1 : row_int(r);
    return l->each(l->context, &view, err);
}

/* `session` is 0 for all. */
static bool list_seals(struct db *db, const struct scope *scope, int64_t session, struct page *page,
                       struct seal_listing *l, struct error *err)
{
    static const char sql[] =
        "SELECT s.id, " SEAL_COLUMNS ", (SELECT l.ledger_index FROM ledger l WHERE l.session = s.id) "
        "FROM session s JOIN seal z ON z.session = s.id "
        "WHERE ($3 = 0 OR s.id < $3 AND z.session < $3) AND ($5 = 0 OR s.id = $5) AND " SCOPE_TENANT(
            "s") " ORDER BY s.id DESC LIMIT nullif($4, 0)";
    if (!scope_whole_tenant(scope, "a seal", err))
        return false;
    struct params p = {0};
    listing_params(&p, scope, page);
    params_int(&p, session);
    return listing_run(db, "read the seals", sql, &p, page, take_seal, l, err);
}

bool read_seals(struct db *db, const struct scope *scope, struct page *page, EACH(struct seal_view),
                void *context, struct error *err)
{
    return list_seals(db, scope, 0, page, &(struct seal_listing){each, context}, err);
}

static bool keep_seal(void *context, const struct seal_view *view, struct error *err)
{
    (void)err;
    *(struct seal_view *)context = *view;
    return true;
}

bool read_seal(struct db *db, const struct scope *scope, const struct session_view *session,
               struct seal_view *out, struct error *err)
{
    *out = (struct seal_view){.ledger_index = -1};
    bool ok = list_seals(db, scope, session->id ? session->id : -1, &(struct page){0},
                         &(struct seal_listing){keep_seal, out}, err);
    out->seal.tenant = session->tenant;
    out->seal.session_id = session->session_id;
    return ok;
}
