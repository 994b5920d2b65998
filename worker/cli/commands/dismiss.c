/* worker/cli/commands/dismiss.c: takes an advisory off the lists, or puts it back. */
#include "pg/admin/dismiss.h"
#include "core/base/text.h"
#include "worker/cli/display/objects.h"
#include "worker/cli/operator.h"
#include "worker/cli/reading.h"
#include "worker/os/log.h"

static const struct cli_option options[] = {
    {.name = "reason", .value = "TEXT", .help = "why, for the record; required except with --undo"},
    {.name = "undo", .help = "put the advisory back on the lists"},
    {.name = "tenant", .value = "NAME", .help = "look for the advisory only in this tenant"},
    {0},
};

struct found {
    struct hash decision_hash;
    bool dismissed, json;
    struct buf text;
};

static bool keep_advisory(void *context, const struct advisory_view *view, struct error *err)
{
    (void)err;
    struct found *found = context;
    found->decision_hash = view->advisory.decision_hash;
    found->dismissed = view->dismissed;
    found->text.len = 0;
    if (found->json) {
        display_json_start(&found->text, NULL);
        advisory_view_members(&found->text, view);
        buf_text(&found->text, "}\n");
    } else {
        display_advisory_view(&found->text, view, true);
    }
    return true;
}

/* The hash covers the tenant, so none need be named. */
static bool find(struct db *db, const struct args *args, struct found *found, struct error *err)
{
    struct scope scope = {.all_tenants = true};
    struct advisory_filter filter = {.decision_hash = slice_of(args_operand(args, 0))};
    struct page page = {0};
    return (!args_given(args, "tenant") || reading_scope(args, &scope, err)) &&
           read_advisory_views(db, &scope, &filter, &page, keep_advisory, found, err) &&
           (page.count || error_set(err, ERROR_INPUT, "there is no advisory with the decision hash %s%s",
                                    filter.decision_hash.ptr, scope.all_tenants ? "" : " in that tenant"));
}

static bool dismiss(struct db *db, const struct args *args, struct dismissal *d, struct found *found,
                    struct error *err)
{
    if (!find(db, args, found, err))
        return false;
    if (d->undo && !found->dismissed)
        return error_set(err, ERROR_INPUT, "that advisory is not dismissed, so there is nothing to undo");
    d->decision_hash = found->decision_hash;
    if (args_switch(args, "dry-run")) {
        log_info("would %s this advisory", d->undo ? "put back" : "dismiss");
        return true;
    }
    return dismissal_record(db, d, err) && find(db, args, found, err);
}

static bool check_reason(const struct dismissal *d, struct error *err)
{
    if (!d->reason.len)
        return d->undo ||
               error_set(err, ERROR_INPUT, "--reason is missing; say why the advisory is dismissed");
    return text_is_storable(d->reason) ||
           error_set(err, ERROR_INPUT, "--reason is %s, and must be UTF-8", text_quote(d->reason).text);
}

static enum status run(const struct args *args, struct error *err)
{
    SCOPED_ARENA(arena);
    struct audit audit;
    struct dismissal d = {.undo = args_switch(args, "undo"), .reason = slice_of(args_text(args, "reason"))};
    if (!check_reason(&d, err) || !operator_name(args, &arena, &d.operator_name, err))
        return STATUS_FAILED;
    struct db *db = common_open_audit(args, &arena, &audit, err);
    struct found found = {.json = args_switch(args, "json")};
    bool ok = db && db_begin(db, DB_WRITE, err) && db_end(db, dismiss(db, args, &d, &found, err), err);
    if (ok)
        file_print(&found.text);
    buf_free(&found.text);
    db_free(db);
    return ok ? STATUS_CLEAN : STATUS_FAILED;
}

const struct command command_dismiss = {
    .name = "dismiss",
    .group = GROUP_UPKEEP,
    .operands = "DECISION_HASH",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "take an advisory off the lists, with a reason",
    .description =
        "Records who dismissed an advisory, when and why, and prints the advisory. 'advisories' and 'top' then "
        "leave it out, also of their exit status, while 'show' and the SQL view keep it, marked. No advisory, seal "
        "or proof changes.\n\nIt needs the right to insert into the table dismissal.",
    .example = "loopseal dismiss \"$hash\" --reason 'The poll is meant to repeat'",
    .options = {database_options, options, operator_options, json_options},
    .run = run,
};
