#include "pg/query/listing.h"
#include "pg/tables/advisory_row.h"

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
    view.gap = row_bool(r);
    view.ledger_index = row_is_null(r) ? -1 : row_int(r);
    return l->each(l->context, &view, err);
}

#define SEAL_VIEW_COLUMNS                                                                                    \
    SEAL_COLUMNS ", " HAS_GAP ", (SELECT l.ledger_index FROM ledger l WHERE l.session = s.id) "

/* $5 is one session, or 0 for all. */
static const char by_session[] =
    "SELECT s.id, " SEAL_VIEW_COLUMNS "FROM session s JOIN seal z ON z.session = s.id "
    "WHERE " SCOPE_TENANT("s") " AND ($3 = 0 OR s.id < $3 AND z.session < $3) AND ($5 = 0 OR s.id = $5) "
                               "ORDER BY s.id DESC LIMIT nullif($4, 0)";

/* The key is the ledger's size after the seal, or for one that waits, a number above any size. */
#define LEDGER_PART(places)                                                                                  \
    "(SELECT p.key, " SEAL_VIEW_COLUMNS "FROM (" places ") p (key, place, session) "                         \
    "JOIN session s ON s.id = p.session JOIN seal z ON z.session = s.id WHERE " SCOPE_TENANT(                \
        "s") " ORDER BY p.place DESC LIMIT nullif($4, 0))"
#define WAITING                                                                                              \
    "SELECT key, key, w.id FROM ledger_queue q, unnest(q.sessions) AS w (id), "                              \
    "LATERAL (SELECT (1::bigint << 62) + w.id AS key) k WHERE $3 = 0 OR key < $3"
#define APPENDED                                                                                             \
    "SELECT ledger_index + 1, ledger_index, session FROM ledger WHERE $3 = 0 OR ledger_index < $3 - 1"
static const char by_ledger[] =
    LEDGER_PART(WAITING) " UNION ALL " LEDGER_PART(APPENDED) " ORDER BY 1 DESC LIMIT nullif($4, 0)";

static bool list_seals(struct db *db, const struct scope *scope, const char *sql, int64_t session,
                       struct page *page, struct seal_listing *l, struct error *err)
{
    if (!scope_whole_tenant(scope, "a seal", err))
        return false;
    struct params p = {0};
    listing_params(&p, scope, page);
    params_int(&p, session);
    return listing_run(db, "read the seals", sql, &p, page, take_seal, l, err);
}

bool read_seals(struct db *db, const struct scope *scope, enum seal_order order, struct page *page,
                EACH(struct seal_view), void *context, struct error *err)
{
    return list_seals(db, scope, order == SEALS_BY_LEDGER ? by_ledger : by_session, 0, page,
                      &(struct seal_listing){each, context}, err);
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
    bool ok = list_seals(db, scope, by_session, session->id ? session->id : -1, &(struct page){0},
                         &(struct seal_listing){keep_seal, out}, err);
    out->seal.tenant = session->tenant;
    out->seal.session_id = session->session_id;
    return ok;
}
