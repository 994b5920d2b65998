/* worker/cli/commands/verify.c: checks one proof offline, or what an audit has stored. */
#include "worker/cli/display/verification.h"
#include "worker/cli/ledger_flags.h"
#include "worker/cli/reading.h"

static const struct cli_option options[] = {
    {.name = "session", .value = "SESSION", .help = "check only this session of --tenant"},
    {.name = "checkpoint",
     .value = "FILE",
     .help = "a checkpoint kept elsewhere, which the ledger must extend",
     .repeatable = true},
    {.name = "wait",
     .value = "DURATION",
     .fallback = "5s",
     .help = "how long to wait for the given witnesses to cosign a new checkpoint"},
    {0},
};

static bool read_plan(const struct args *args, struct arena *arena, struct verify_plan *plan,
                      struct error *err)
{
    while (args_nth(args, "checkpoint", plan->kept_count))
        plan->kept_count++;
    struct checkpoint *kept = arena_alloc(arena, plan->kept_count + 1, sizeof *kept);
    plan->kept = kept;
    for (size_t i = 0; i < plan->kept_count; i++)
        if (!keys_read_checkpoint(args_nth(args, "checkpoint", i), arena, &kept[i], err))
            return false;
    return flags_trust(args, arena, &plan->trust, err) && args_duration(args, "wait", &plan->wait_ms, err);
}

static enum status verify_audit(const struct args *args, struct verify_plan *plan, struct error *err)
{
    SCOPED_READING(r);
    struct session_view session = {0};
    const char *name = args_text(args, "session");
    if (!reading_open(&r, args, err) || (name && !reading_session(&r, name, &session, err)))
        return STATUS_FAILED;
    plan->session = session.id;
    return display_verification(r.db, &r.audit, plan, r.json, err);
}

static enum status run(const struct args *args, struct error *err)
{
    SCOPED_ARENA(arena);
    struct verify_plan plan = {0};
    if (!read_plan(args, &arena, &plan, err))
        return STATUS_FAILED;
    const char *path = args_operand(args, 0);
    return path ? display_proof_check(path, &plan, args_switch(args, "json"), err)
                : verify_audit(args, &plan, err);
}

const struct command command_verify = {
    .name = "verify",
    .group = GROUP_PROVE,
    .operands = "[PROOF]",
    .max_operands = 1,
    .summary = "check a proof offline, or all that an audit has stored",
    .description =
        "With a file from 'prove' (- for standard input), checks it and contacts no server. For a whole session it runs the engine again on the entries.\n\n"
        "Without one, reads a snapshot of the audit, all tenants and layers, and works out the digests, "
        "advisories, seals and ledger again from the entries. It names the session, position and field of each "
        "difference, and lists the sessions that were redacted or pruned.\n\n"
        "Whoever can write to the database can also make its hashes agree. --key finds that out, "
        "--checkpoint also finds a ledger that was cut short, and --witness-key one that the holder of the key rewrote. "
        "The exit status is 1 if anything fails to check.",
    .example = "loopseal verify proof.json --key verifier.key",
    .options = {verifier_options, quorum_options, options, database_options, tenant_options, json_options},
    .run = run,
};
