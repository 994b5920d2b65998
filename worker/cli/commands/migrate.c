/* worker/cli/commands/migrate.c: creates an audit or brings its schema up to date, without starting a worker.
 */
#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "core/merkle/origin_note.h"
#include "pg/write/ledger.h"
#include "worker/cli/common.h"
#include "worker/cli/ledger_flags.h"
#include "worker/cli/policy_flags.h"
#include "worker/os/log.h"
#include "worker/os/system.h"
#include "worker/run/shared/audit_setup.h"

static const struct cli_option options[] = {
    {.name = "new-origin",
     .help = "give the ledger a new origin, so that checkpoints resume after a restore"},
    {.name = "origin",
     .value = "NAME",
     .help = "the origin of a new audit, or for --new-origin; if not given, loopseal/AUDIT/ and a random id"},
    {.name = "signing-key",
     .value = "FILE",
     .help = "sign the new origin with the workers' private key, without which they refuse it"},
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

/* Within a transaction. The key signs the ledger as it stands, so nothing can be changed under the new name.
 */
static bool move_ledger(struct db *db, struct slice origin, const struct signer *signer, struct error *err)
{
    SCOPED_ARENA(arena);
    SCOPED_BUF(note);
    struct ledger_state state;
    struct slice last_signed;
    struct frontier f;
    if (!ledger_lock(db, err) || !ledger_state(db, &arena, &state, err))
        return false;
    if (slice_equal(origin, state.origin) && (!signer || state.diverged.size))
        return error_set(err, ERROR_INPUT, "the ledger has that origin already; give --origin another name");
    if (!signer) {
        if (!ledger_last_signed(db, &arena, &last_signed, err))
            return false;
        if (last_signed.ptr)
            log_warning(
                "this ledger has been signed, and workers that sign will refuse the new origin; for them, "
                "run this again with --signing-key");
        return ledger_set_origin(db, origin, (struct slice){0}, err);
    }
    if (!ledger_frontier(db, state.size, &f, err))
        return false;
    const struct origin_note moved = {
        slice_of(db_audit(db)), origin, system_now(), {f.size, frontier_root(&f)}};
    return origin_note_sign(&note, &moved, signer, err) &&
           ledger_set_origin(db, origin, buf_slice(&note), err);
}

static bool migrate(const struct args *args, struct db *db, struct error *err)
{
    SCOPED_ARENA(arena);
    SCOPED_BUF(random);
    struct policy policy = policy_default();
    struct ledger_settings ledger = {0};
    struct audit audit;
    int applied;
    bool moving = args_switch(args, "new-origin");
    if (!(moving ? flags_ledger(args, &arena, &ledger, err) : flags_origin(args, &ledger.origin, err)) ||
        !flags_policy(args, &arena, &policy, err) ||
        !audit_setup_named(db, &policy, moving ? NULL : ledger.origin, &applied, err) ||
        !audit_open(db, &arena, &audit, err))
        return false;
    /* Flags that are given must agree with an audit that exists; those left out need not be repeated. */
    if (!flags_policy(args, &arena, &audit.policy, err) || !audit_check_policy(db, &audit.policy, err))
        return false;
    if (moving) {
        audit_new_origin(&random, db);
        audit.origin = ledger.origin ? slice_of(ledger.origin) : buf_slice(&random);
        if (!db_end(db, db_begin(db, DB_WRITE, err) && move_ledger(db, audit.origin, ledger.signer, err),
                    err))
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
