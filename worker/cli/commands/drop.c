/* worker/cli/commands/drop.c: removes an audit's schema. */
#include <stdio.h>
#include <strings.h>

#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "pg/admin/drop.h"
#include "worker/cli/common.h"
#include "worker/os/system.h"

enum {
    WATCH_MS = 2500, /* An idle worker looks at the ledger every second. */
    POLL_MS = 50,
};

static const struct cli_option options[] = {
    {.name = "yes", .letter = 'y', .help = "do not ask"},
    {0},
};

static bool check_droppable(struct db *db, struct error *err)
{
    int version;
    return audit_stored_version(db, &version, err) &&
           (version > 0 || error_set(err, ERROR_INPUT, "this database has no audit %s", db_schema(db))) &&
           drop_check_dependents(db, err);
}

static bool confirm(const char *name, struct error *err)
{
    char answer[16] = "";
    (void)fprintf(stderr, "Drop the audit %s, with all its sessions, seals and its ledger? [y/N] ",
                  text_quote(slice_of(name)).text);
    if (!fgets(answer, sizeof answer, stdin))
        (void)fputc('\n', stderr);
    answer[strcspn(answer, "\r\n")] = '\0';
    return strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0 ||
           error_set(err, ERROR_INPUT, "nothing was dropped; answer yes, or give --yes");
}

static bool check_unused(struct db *db, struct error *err)
{
    for (int64_t start = system_ms();; system_sleep_ms(POLL_MS)) {
        bool in_use;
        if (!drop_lock_out_workers(db, &in_use, err))
            return false;
        if (in_use)
            return error_set(err, ERROR_FATAL, "the audit %s is in use; stop its workers first",
                             db_schema(db));
        if (system_ms() - start >= WATCH_MS)
            return true;
    }
}

static bool drop(const struct args *args, struct db *db, struct error *err)
{
    if (!args_switch(args, "yes") &&
        !(db_end(db, db_begin(db, DB_READ, err) && check_droppable(db, err), err) &&
          confirm(db_audit(db), err)))
        return false;
    bool ok = db_begin(db, DB_WRITE, err) && check_droppable(db, err) && check_unused(db, err) &&
              drop_schema(db, err);
    return db_end(db, ok, err);
}

static enum status run(const struct args *args, struct error *err)
{
    struct slice name = slice_of(args_operand(args, 0));
    struct db *db = db_new(args_text(args, "database"), name.ptr, "drop", err);
    bool ok = db && drop(args, db, err);
    db_free(db);
    if (!ok)
        return STATUS_FAILED;

    SCOPED_BUF(out);
    if (args_switch(args, "json")) {
        buf_char(&out, '{');
        canonical_text(&out, "dropped", name);
        buf_text(&out, "}\n");
    } else {
        buf_printf(&out, "Dropped the audit %s.\n", text_quote(name).text);
    }
    file_print(&out);
    return STATUS_CLEAN;
}

const struct command command_drop = {
    .name = "drop",
    .group = GROUP_PROVE,
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "remove an audit from the database",
    .description =
        "Drops the schema of the audit NAME for good, after asking; -G is not used. It watches for "
        "a few seconds, and refuses an audit that a worker is using. It also refuses a schema that "
        "loopseal did not create, and one that something outside it depends on. Topics are left "
        "alone, and Kafka forgets the consumer group by itself.",
    .example = "loopseal drop recheck --yes",
    .options = {database_options, options, json_options},
    .run = run,
};
