/* worker/cli/commands/prove.c: the proof that one record or rule is in a sealed session, and that in the
 * ledger. */
#include "worker/audit/proof/prove.h"
#include "worker/cli/ledger_flags.h"
#include "worker/cli/reading.h"
#include "worker/os/log.h"
#include "worker/os/system.h"

enum {
    POLL_MS = 100,
};

static const struct option options[] = {
    {.name = "with-content", .help = "include the record's content and attributes"},
    {.name = "checkpoint", .value = "FILE", .help = "lead to this checkpoint instead of the latest"},
    {.name = "wait",
     .value = "DURATION",
     .fallback = "5s",
     .help = "how long to wait for a checkpoint to cover a new seal"},
    {0},
};

static bool prove(const struct args *args, struct buf *out, struct error *err)
{
    SCOPED_READING(r);
    struct session_view session;
    struct checkpoint to;
    const char *path = args_text(args, "checkpoint");
    int64_t wait = 0;
    if (!args_duration(args, "wait", &wait, err) ||
        (path && !keys_read_checkpoint(path, &r.arena, &to, err)) || !reading_open(&r, args, err) ||
        !scope_whole_tenant(&r.scope, "a proof", err) ||
        !reading_session(&r, args_operand(args, 0), &session, err))
        return false;

    const struct proof_request request = {
        .tenant = session.tenant,
        .session_id = session.session_id,
        .id = slice_of(args_operand(args, 1)),
        .with_content = args_switch(args, "with-content"),
        .to = path ? &to : NULL,
    };
    enum proof_obstacle obstacle;
    for (int64_t start = system_ms(); !prove_entry(r.db, &request, out, &obstacle, err);) {
        if (obstacle != PROOF_PENDING || system_ms() - start >= wait)
            return false;
        *err = (struct error){0};
        db_rollback(r.db);
        system_sleep_ms(POLL_MS);
        if (!db_begin(r.db, DB_READ, err))
            return false;
    }
    return true;
}

static enum status run(const struct args *args, struct error *err)
{
    SCOPED_BUF(out);
    if (!prove(args, &out, err))
        return STATUS_FAILED;
    /* Within a string, these quotes would be escaped. */
    if (args_switch(args, "with-content") && !strstr(buf_string(&out), "},\"content\":"))
        log_warning("no content is stored for this entry, so the proof has none");
    buf_char(&out, '\n');
    file_print(&out);
    return STATUS_CLEAN;
}

const struct command command_prove = {
    .name = "prove",
    .group = GROUP_PROVE,
    .operands = "SESSION ID",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "print the proof that a record was sealed",
    .description =
        "Prints one JSON object that leads from a record, or from a rule named as rule:NAME, to its "
        "session's seal, and from there to a checkpoint of the ledger. Anyone can check it with "
        "'verify', without a server. It shows nothing of other entries but hashes, and the record's "
        "own prose only with --with-content. The output is JSON with or without --json.",
    .example = "loopseal prove loan-4417 r3 --with-content > proof.json",
    .options = {database_options, scope_options, options, json_options},
    .run = run,
};
