/* worker/cli/commands/migrate.c: creates an audit or brings its schema up to date, without starting a worker.
 */
#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "worker/cli/common.h"
#include "worker/cli/policy_flags.h"
#include "worker/run/shared/audit_setup.h"

static const struct option options[] = {
    {.name = "new-origin",
     .help = "give the ledger a new origin, so that checkpoints resume after a restore"},
    {0},
};

static void report(const struct args *args, const struct audit *audit, int applied)
{
    SCOPED_BUF(out);
    struct slice name = slice_of(args_text(args, "audit"));
    if (args_switch(args, "json")) {
        canonical_open(&out, NULL, '{');
        canonical_text(&out, "audit", name);
        canonical_int(&out, "schema_version", audit_version());
        canonical_int(&out, "applied", applied);
        canonical_text(&out, "origin", audit->origin);
        buf_char(&out, '}');
    } else {
        const char *verb = applied == 0                 ? "is up to date at"
                           : applied == audit_version() ? "was created with"
                                                        : "was migrated to";
        buf_printf(&out, "The audit %s %s schema version %d. Its origin is ", text_quote(name).text, verb,
                   audit_version());
        text_add_visible(&out, audit->origin);
    }
    buf_char(&out, '\n');
    file_print(&out);
}

static bool migrate(const struct args *args, struct db *db, struct error *err)
{
    SCOPED_ARENA(arena);
    SCOPED_BUF(origin);
    struct policy policy = policy_default();
    struct audit audit;
    int applied;
    if (!flags_policy(args, &arena, &policy, err) || !audit_setup(db, &policy, &applied, err) ||
        !audit_open(db, &arena, &audit, err))
        return false;
    /* Flags that are given must agree with an audit that exists; those left out need not be repeated. */
    if (!flags_policy(args, &arena, &audit.policy, err) || !audit_check_policy(db, &audit.policy, err))
        return false;
    if (args_switch(args, "new-origin")) {
        audit_new_origin(&origin, db);
        audit.origin = buf_slice(&origin);
        if (!audit_set_origin(db, audit.origin, err))
            return false;
    }
    report(args, &audit, applied);
    return true;
}

static enum status run(const struct args *args, struct error *err)
{
    struct db *db = db_new(args_text(args, "database"), args_text(args, "audit"), "migrate", err);
    bool ok = db && migrate(args, db, err);
    db_free(db);
    return ok ? STATUS_CLEAN : STATUS_FAILED;
}

const struct command command_migrate = {
    .name = "migrate",
    .group = GROUP_UPKEEP,
    .summary = "create an audit's schema, or bring it up to date",
    .description =
        "Creates the audit's PostgreSQL schema with the given policy, or applies the migrations that it "
        "lacks. 'run' does the same; use this command where workers have no right to change the schema. "
        "It is safe beside running workers and beside another 'migrate'.",
    .example = "loopseal migrate -d postgresql://localhost/audits",
    .options = {database_options, policy_options, options, json_options},
    .run = run,
};
