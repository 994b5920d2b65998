/* worker/cli/commands/verify.c: checks one proof offline, or what an audit has stored. */
#include <inttypes.h>

#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "worker/audit/proof/proof_check.h"
#include "worker/cli/display/verification.h"
#include "worker/cli/ledger_flags.h"
#include "worker/cli/reading.h"

static const struct option options[] = {
    {.name = "session", .value = "SESSION", .help = "check only this session of --tenant"},
    {.name = "checkpoint",
     .value = "FILE",
     .help = "a checkpoint kept elsewhere, which the ledger must extend",
     .repeatable = true},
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
    return keys_read_verifiers(args, arena, &plan->keys, err);
}

static void add_proven_json(struct buf *out, const struct proven *p)
{
    canonical_text(out, "tenant", p->tenant);
    canonical_text(out, "session_id", p->session_id);
    canonical_text(out, "id", p->id);
    canonical_int(out, "position", p->position);
    canonical_bool(out, "with_content", p->with_content);
    canonical_int(out, "ledger_index", p->ledger_index);
    canonical_text(out, "origin", p->checkpoint.origin);
    canonical_int(out, "size", (int64_t)p->checkpoint.head.size);
    canonical_bool(out, "signature_checked", p->signer != NULL);
    canonical_text(out, "signer", slice_of(p->signer ? p->signer->name : NULL));
}

static void add_proven_text(struct buf *out, const struct proven *p, bool to_kept)
{
    buf_printf(out, "OK: %s is entry %" PRId64 " of the sealed session %s of tenant %s%s.\n",
               text_quote(p->id).text, p->position, text_quote(p->session_id).text,
               text_quote(p->tenant).text, p->with_content ? ", with the content shown in the proof" : "");
    buf_printf(out, "The seal has index %" PRId64 " in the ledger ", p->ledger_index);
    text_add_visible(out, p->checkpoint.origin);
    buf_printf(out, " of size %" PRIu64 "%s.\n", p->checkpoint.head.size,
               to_kept ? ", which is the given checkpoint" : "");
    if (p->signer)
        buf_printf(out, "The checkpoint is signed by %s.", text_quote(slice_of(p->signer->name)).text);
    else
        buf_printf(out, "The signature was not checked%s; give the verifier key with --key.",
                   to_kept ? "" : ", so anyone could have made this proof");
}

/* Offline, nothing links two different checkpoints. */
static bool leads_to_kept(const struct proven *p, const struct verify_plan *plan, struct error *err)
{
    for (size_t i = 0; i < plan->kept_count; i++)
        if (slice_equal(plan->kept[i].origin, p->checkpoint.origin) &&
            head_equal(&plan->kept[i].head, &p->checkpoint.head))
            return true;
    return plan->kept_count == 0 ||
           error_set(
               err, ERROR_INPUT,
               "it leads to another checkpoint than the given one; ask for one from 'prove --checkpoint'");
}

static enum status verify_proof(const struct args *args, const struct verify_plan *plan, struct error *err)
{
    SCOPED_ARENA(arena);
    SCOPED_BUF(json);
    const char *path = args_operand(args, 0);
    if (!file_read(path, PROOF_MAX_BYTES, &json, err))
        return STATUS_FAILED;
    struct proven proven;
    struct error why;
    enum proof_verdict verdict = proof_check(buf_slice(&json), plan->keys, &arena, &proven, &why);
    if (verdict == PROOF_UNREADABLE) {
        error_set(err, ERROR_INPUT, "%s is not a proof: %s", path, why.message);
        return STATUS_FAILED;
    }
    bool holds = verdict == PROOF_HOLDS && leads_to_kept(&proven, plan, &why);

    SCOPED_BUF(out);
    if (args_switch(args, "json")) {
        buf_char(&out, '{');
        canonical_bool(&out, "ok", holds);
        if (holds)
            add_proven_json(&out, &proven);
        else
            canonical_text(&out, "message", slice_of(why.message));
        buf_char(&out, '}');
    } else if (holds) {
        add_proven_text(&out, &proven, plan->kept_count > 0);
    } else {
        buf_text(&out, "FAILED: the proof does not hold: ");
        text_add_visible(&out, slice_of(why.message));
    }
    buf_char(&out, '\n');
    file_print(&out);
    return holds ? STATUS_CLEAN : STATUS_FINDINGS;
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
    return args_operand(args, 0) ? verify_proof(args, &plan, err) : verify_audit(args, &plan, err);
}

const struct command command_verify = {
    .name = "verify",
    .group = GROUP_PROVE,
    .operands = "[PROOF]",
    .max_operands = 1,
    .summary = "check a proof offline, or all that an audit has stored",
    .description =
        "With a file from 'prove' (- for standard input), checks it and contacts no server.\n\n"
        "Without one, reads a snapshot of the audit, all tenants and layers, and works out the digests, "
        "advisories, seals and ledger again from the entries. It names the session, position and field of each "
        "difference, and lists the sessions that were redacted or pruned.\n\n"
        "Whoever can write to the database can also make its hashes agree. --key finds that out, and "
        "--checkpoint also finds a ledger that was cut short. The exit status is 1 if anything fails to check.",
    .example = "loopseal verify proof.json --key verifier.key",
    .options = {verifier_options, options, database_options, tenant_options, json_options},
    .run = run,
};
