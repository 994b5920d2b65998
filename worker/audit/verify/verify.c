#include "worker/audit/verify/verify.h"

#include <inttypes.h>

#include "core/base/canonical_json.h"
#include "worker/audit/verify/verification.h"

enum {
    MAX_LISTED = 100,
};

static bool report_stray(void *context, const struct stray *s, struct error *err)
{
    (void)err;
    struct inquiry *q = context;
    q->tenant = s->tenant;
    q->session_id = s->session_id;
    if (slice_equal(s->table, SLICE("checkpoint")))
        inquiry_differ(q, "checkpoint", 0, "size",
                       "the ledger lacks the last leaf of %" PRId64 " of the stored checkpoints, the largest "
                       "of size %" PRId64,
                       s->count, s->size);
    else
        inquiry_differ(q, "session", 0, NULL,
                       "it is missing, though the table `%.*s` has %" PRId64 " of its rows",
                       SLICE_ARG(s->table), s->count);
    return true;
}

bool verify_stored(struct db *db, const struct audit *audit, const struct verify_plan *plan,
                   struct verify_totals *totals, struct error *err)
{
    struct inquiry q = {.db = db, .audit = audit, .plan = plan};
    bool ok = plan->session ? inquire_sessions(&q, (struct id_range){plan->session, plan->session}, err) &&
                                  inquire_inclusion(&q, err)
                            : inquire_sessions(&q, (struct id_range){INT64_MIN, INT64_MAX}, err) &&
                                  evidence_strays(db, report_stray, &q, err) && inquire_ledger(&q, err);
    *totals = q.totals;
    return ok;
}

void remark_members(struct buf *out, const struct remark *r)
{
    static const char *const kinds[] = {"difference", "pruned", "redacted", "withheld"};
    canon_text(out, "output", slice_of(kinds[r->kind]));
    canon_text(out, "tenant", r->tenant);
    canon_text(out, "session_id", r->session_id);
    if (r->position)
        canon_int(out, "position", r->position);
    else
        canon_null(out, "position");
    canon_text(out, "subject", slice_of(r->subject));
    canon_text(out, "field", slice_of(r->field));
    canon_text(out, "message", slice_of(r->message));
}

void verify_totals_members(struct buf *out, const struct verify_totals *t, bool with_keys)
{
    const struct {
        const char *key;
        uint64_t value;
    } counts[] = {
        {"differences", t->differences}, {"sessions", t->sessions}, {"entries", t->entries},
        {"advisories", t->advisories},   {"seals", t->seals},       {"pruned", t->pruned},
        {"redacted", t->redacted},       {"withheld", t->withheld}, {"pending", t->pending},
        {"ledger_size", t->ledger_size},
    };
    canon_bool(out, "ok", t->differences == 0);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        canon_int(out, counts[i].key, (int64_t)counts[i].value);
    canon_bool(out, "signature_checked", with_keys);
    canon_int(out, "signed_size", (int64_t)t->signed_size);
}

struct listing {
    struct buf *out;
    size_t count;
};

static void list_remark(void *context, const struct remark *r)
{
    struct listing *l = context;
    if (l->count++ >= MAX_LISTED)
        return;
    canon_open(l->out, NULL, '{');
    remark_members(l->out, r);
    buf_char(l->out, '}');
}

bool verify_session_json(struct db *db, const struct audit *audit, int64_t session, struct buf *out,
                         struct error *err)
{
    struct verify_plan plan = {
        .session = session, .remark = list_remark, .context = &(struct listing){out, 0}};
    struct verify_totals totals;
    canon_open(out, NULL, '{');
    canon_open(out, "remarks", '[');
    if (!verify_stored(db, audit, &plan, &totals, err))
        return false;
    buf_char(out, ']');
    verify_totals_members(out, &totals, false);
    buf_char(out, '}');
    return true;
}
