#include "worker/audit/proof/sealed_session.h"

#include "core/base/canonical_json.h"
#include "core/base/instant.h"
#include "core/base/text.h"
#include "pg/tables/advisory_row.h"
#include "pg/write/ledger.h"

static bool find_seal(struct db *db, const struct proof_request *q, struct arena *arena,
                      struct sealed_session *out, enum proof_obstacle *obstacle, struct error *err)
{
    if (text_is_storable(q->session_id) && text_is_storable(q->tenant) &&
        !session_row_find(db, q->tenant, q->session_id, &out->row, err))
        return false;
    struct quoted name = text_quote(q->session_id);
    if (!out->row.id) {
        *obstacle = PROOF_NOT_FOUND;
        return error_set(err, ERROR_INPUT, "ERR_SESSION_NOT_FOUND: there is no session %s in tenant %s",
                         name.text, text_quote(q->tenant).text);
    }
    if (out->row.pruned_at != INSTANT_NONE) {
        *obstacle = PROOF_PRUNED;
        return error_set(err, ERROR_INPUT, "ERR_PRUNED: the entries of session %s have been pruned",
                         name.text);
    }
    if (!seal_find(db, out->row.id, arena, &out->seal, err))
        return false;
    if (out->seal.v)
        return true;
    *obstacle = PROOF_NOT_SEALED;
    return error_set(err, ERROR_INPUT, "ERR_NOT_FINALIZED: session %s has no seal yet", name.text);
}

static bool find_checkpoint(struct db *db, const struct proof_request *q, struct arena *arena,
                            struct sealed_session *out, enum proof_obstacle *obstacle, struct error *err)
{
    struct slice note = {0};
    if (!ledger_find(db, out->row.id, &out->ledger_index, err) ||
        (!q->to && !ledger_best_checkpoint(db, (uint64_t)out->ledger_index + 1, arena, &note, err)) ||
        (note.ptr && !checkpoint_parse(note, &out->checkpoint, err)))
        return false;
    if (q->to)
        out->checkpoint = *q->to;

    struct signatures by;
    if (out->ledger_index < 0 || (uint64_t)out->ledger_index >= out->checkpoint.head.size)
        error_set(err, ERROR_INPUT, "%s",
                  q->to ? "the given checkpoint is older than the seal"
                        : "no checkpoint covers the seal yet; a running worker makes one");
    else if (!checkpoint_check(&out->checkpoint, &q->trust, &by, err))
        error_prefix(err, "the checkpoint");
    else
        return true;
    *obstacle = q->to ? PROOF_NOT_SEALED : PROOF_PENDING;
    return false;
}

bool sealed_session_find(struct db *db, const struct proof_request *request, struct arena *arena,
                         struct sealed_session *out, enum proof_obstacle *obstacle, struct error *err)
{
    *out = (struct sealed_session){0};
    if (!find_seal(db, request, arena, out, obstacle, err) ||
        !find_checkpoint(db, request, arena, out, obstacle, err))
        return false;
    const struct head *head = &out->checkpoint.head;
    struct hash leaf = seal_leaf(&out->seal);
    struct ranges plan;
    merkle_plan_inclusion((uint64_t)out->ledger_index, head->size, &plan);
    if (!ledger_path(db, &plan, &out->ledger_path, err))
        return false;
    return (slice_equal(out->seal.tenant, request->tenant) &&
            slice_equal(out->seal.session_id, request->session_id) &&
            merkle_includes(&head->root, head->size, &leaf, (uint64_t)out->ledger_index,
                            &out->ledger_path)) ||
           error_set(err, ERROR_INPUT, "the session's seal does not lead to the checkpoint's root");
}

void proof_add_path(struct buf *out, const char *key, const struct path *path)
{
    canonical_open(out, key, '[');
    for (size_t i = 0; i < path->count; i++)
        canonical_hash(out, NULL, &path->hashes[i]);
    buf_char(out, ']');
}

void sealed_session_members(struct buf *out, const struct sealed_session *s)
{
    canonical_open(out, "seal", '{');
    seal_members(out, &s->seal);
    buf_char(out, '}');
    canonical_int(out, "ledger_index", s->ledger_index);
    proof_add_path(out, "ledger_path", &s->ledger_path);
    canonical_text(out, "checkpoint", s->checkpoint.bytes);
}

void proof_add_entry(struct buf *out, const struct event *e)
{
    canonical_key(out, "entry");
    event_leaf_json(out, e);
    if (e->content.ptr)
        canonical_text(out, "content", e->content);
    if (e->attributes.ptr)
        canonical_raw(out, "attributes", e->attributes);
}

enum proof_obstacle proof_explain(enum proof_obstacle obstacle, struct error *err)
{
    if (obstacle != PROOF_NO_OBSTACLE || err->code != ERROR_INPUT)
        return obstacle;
    error_prefix(err, "the stored data gives no valid proof ('loopseal verify' says more)");
    return PROOF_DAMAGED;
}
