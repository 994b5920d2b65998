#include "worker/cli/display/verification.h"

#include <inttypes.h>

#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "pg/query/verify_query.h"
#include "worker/cli/common.h"
#include "worker/os/progress.h"

static void add_remark_text(struct buf *out, const struct remark *r)
{
    if (r->session_id.ptr) {
        text_add_visible(out, r->tenant);
        buf_char(out, '/');
        text_add_visible(out, r->session_id);
        if (r->position)
            buf_printf(out, ", position %" PRIu32, r->position);
        buf_text(out, ": ");
    }
    if (r->kind == REMARK_DIFFERENCE)
        buf_printf(out, "%s%s%s: ", r->subject, r->field ? "." : "", r->field ? r->field : "");
    else
        buf_text(out, "note: ");
    text_add_visible(out, slice_of(r->message));
}

static void print_remark(void *context, const struct remark *r)
{
    const bool *json = context;
    SCOPED_BUF(out);
    if (*json) {
        buf_char(&out, '{');
        remark_members(&out, r);
        buf_char(&out, '}');
    } else {
        add_remark_text(&out, r);
    }
    buf_char(&out, '\n');
    progress_hide();
    file_print(&out);
}

static void show_progress(void *context, uint64_t entries)
{
    (void)context;
    progress_update(entries, entries);
}

static void add_totals_text(struct buf *out, const struct audit *audit, const struct verify_plan *plan,
                            const struct verify_totals *t)
{
    buf_printf(out,
               "Checked sessions: %" PRIu64 ", entries: %" PRIu64 ", advisories: %" PRIu64 ", seals: %" PRIu64
               ".\n",
               t->sessions, t->entries, t->advisories, t->seals);
    if (t->pruned || t->redacted || t->withheld)
        buf_printf(out,
                   "Pruned sessions: %" PRIu64 ", redacted: %" PRIu64
                   "; other records without content: %" PRIu64 ".\n",
                   t->pruned, t->redacted, t->withheld);
    buf_text(out, "The ledger ");
    text_add_visible(out, audit->origin);
    buf_printf(out, " has size %" PRIu64 ".\n", t->ledger_size);
    if (t->pending)
        buf_printf(out, "Seals that are not in it yet, and so under no checkpoint: %" PRIu64 ".\n",
                   t->pending);
    if (plan->keys.count)
        buf_printf(out, "The given keys have signed it up to size %" PRIu64 ".\n", t->signed_size);
    else
        buf_text(out, "The signature was not checked; give the verifier key with --key.\n");
    if (t->differences)
        buf_printf(out, "FAILED: %" PRIu64 " difference%s.", t->differences, t->differences == 1 ? "" : "s");
    else
        buf_printf(out, "OK: no differences%s.", plan->kept_count ? ", and it extends what was given" : "");
}

enum status display_verification(struct db *db, const struct audit *audit, const struct verify_plan *plan,
                                 bool json, struct error *err)
{
    int64_t total = 0;
    if (!plan->session && !verify_query_entry_total(db, &total, err))
        return STATUS_FAILED;
    struct verify_plan shown = *plan;
    shown.remark = print_remark;
    shown.progress = show_progress;
    shown.context = &json;
    struct verify_totals totals;
    progress_start("entries", (uint64_t)total);
    bool ok = verify_stored(db, audit, &shown, &totals, err);
    progress_stop();
    if (!ok)
        return STATUS_FAILED;

    SCOPED_BUF(out);
    if (json) {
        buf_char(&out, '{');
        canonical_text(&out, "output", SLICE("summary"));
        verify_totals_members(&out, &totals, plan->keys.count > 0);
        canonical_text(&out, "origin", audit->origin);
        buf_char(&out, '}');
    } else {
        add_totals_text(&out, audit, plan, &totals);
    }
    buf_char(&out, '\n');
    file_print(&out);
    return totals.differences ? STATUS_FINDINGS : STATUS_CLEAN;
}
