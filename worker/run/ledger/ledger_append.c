#include "worker/run/ledger/ledger_append.h"

/* The latest stored checkpoint, if it is of the present origin. */
struct latest {
    struct head head;
    bool is_signed, is_ours;
};

static bool read_latest(const struct ledger_state *state, const struct signer *signer, struct latest *out,
                        struct error *err)
{
    *out = (struct latest){0};
    struct slice rest = state->note, origin;
    if (!note_cut(&rest, '\n', &origin) || !slice_equal(origin, state->origin))
        return true;

    struct checkpoint c;
    const struct verifier *by;
    struct verifiers own = {signer ? &signer->verifier : NULL, signer != NULL};
    if (!checkpoint_parse(state->note, &c, err) || !note_verify(&c.note, own, &by, err))
        return error_prefix(err, "the ledger stands still until `loopseal migrate --new-origin`, because its "
                                 "latest checkpoint was altered");
    *out = (struct latest){c.head, c.note.signatures.len > 0, by != NULL};
    return true;
}

static bool find_divergence(struct db *db, const struct head *known, size_t count, struct round *out,
                            struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        bool extends;
        if (known[i].size <= out->diverged.size)
            continue;
        if (!ledger_extends(db, &out->head, &known[i], &extends, err))
            return false;
        if (!extends)
            out->diverged = known[i];
    }
    return true;
}

static bool store_checkpoint(struct db *db, const struct signer *signer, struct arena *arena,
                             struct round *out, struct error *err)
{
    SCOPED_BUF(note);
    checkpoint_add(&note, out->origin, &out->head);
    if (signer && !note_sign(&note, signer, err))
        return false;
    out->note = arena_copy(arena, buf_slice(&note));
    out->stored = true;
    return ledger_add_checkpoint(db, out->head.size, out->note, err);
}

static bool extend(struct db *db, const struct round_plan *plan, const struct ledger_state *state,
                   struct arena *arena, struct round *out, struct error *err)
{
    struct latest latest;
    struct frontier f;
    bool more = false;
    if (!read_latest(state, plan->signer, &latest, err) || !ledger_frontier(db, state->size, &f, err) ||
        (state->queued && !ledger_append(db, &f, &more, err)))
        return false;
    out->result = more ? ROUND_PARTIAL : ROUND_DONE;
    out->head = (struct head){f.size, frontier_root(&f)};

    /* Two signed heads of one origin must never disagree, so each head known from anywhere comes first. */
    const struct head known[] = {state->diverged, plan->published, plan->held, latest.head};
    if (!find_divergence(db, known, COUNT_OF(known), out, err))
        return false;
    if (out->diverged.size > state->diverged.size &&
        !ledger_add_divergence(db, out->origin, &out->diverged, err))
        return false;
    if (out->head.size == 0)
        return true;

    const struct signer *signer = out->diverged.size ? NULL : plan->signer;
    bool wants_signature = signer && !latest.is_ours && (!latest.is_signed || plan->replace_signature);
    if (head_equal(&latest.head, &out->head) && !wants_signature) {
        out->note = state->note;
        return true;
    }
    if (signer && !latest.is_ours && plan->published.size == 0 && plan->held.size == 0)
        out->unvouched = state->size;
    return store_checkpoint(db, signer, arena, out, err);
}

static bool transact(struct db *db, const struct round_plan *plan, struct arena *arena, struct round *out,
                     struct error *err)
{
    struct ledger_state state;
    if (!ledger_lock(db, err) || !ledger_state(db, arena, &state, err))
        return false;
    out->origin = state.origin;
    out->result = ROUND_NEW_ORIGIN;
    return !slice_equal(state.origin, plan->origin) || extend(db, plan, &state, arena, out, err);
}

bool round_run(struct db *db, const struct round_plan *plan, struct arena *arena, struct round *out,
               struct error *err)
{
    *out = (struct round){0};
    return db_end(db, db_begin(db, DB_WORKER, err) && transact(db, plan, arena, out, err), err);
}
