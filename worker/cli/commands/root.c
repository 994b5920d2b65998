/* worker/cli/commands/root.c: the Merkle root of a sealed session, with the rest of its seal. */
#include "worker/cli/display/objects.h"
#include "worker/cli/reading.h"

static enum status run(const struct args *args, struct error *err)
{
    SCOPED_READING(r);
    struct session_view session;
    struct seal_view seal;
    if (!reading_open(&r, args, err) || !scope_whole_tenant(&r.scope, "a seal", err) ||
        !reading_session(&r, args_operand(args, 0), &session, err) || !reading_seal(&r, &session, &seal, err))
        return STATUS_FAILED;
    display_print_seal(&seal, r.json);
    return STATUS_CLEAN;
}

const struct command command_root = {
    .name = "root",
    .group = GROUP_SESSION,
    .operands = "SESSION",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "print a sealed session's Merkle root and seal",
    .description =
        "Prints the stored seal of a session: its two roots, what they cover, and its place in the "
        "ledger. It fails with ERR_NOT_FINALIZED while the session has no seal. A seal outlasts "
        "'redact' and 'prune'. To recompute it, use 'verify'.",
    .example = "loopseal root loan-4417 --json",
    .options = {database_options, scope_options, json_options},
    .run = run,
};
