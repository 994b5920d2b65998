#include "worker/audit/proof/prove.h"

#include <inttypes.h>

#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "pg/query/verify_query.h"
#include "pg/write/ledger.h"
#include "worker/audit/proof/proof_check.h"
#include "worker/audit/proof/sealed_session.h"

struct prover {
    struct db *db;
    const struct proof_request *request;
    enum proof_obstacle obstacle;
    struct arena arena;
    struct sealed_session sealed;
    VEC(struct hash) leaves, hashes; /* Of the sealed entries, and of the sealed records. */
    uint32_t position;               /* Of the entry with the id, or 0. */
};

static bool collect(void *context, const struct entry *entry, struct error *err)
{
    (void)err;
    struct prover *m = context;
    if (!m->position && slice_equal(entry->event.id, m->request->id) && entry->event.id.ptr)
        m->position = entry->position;
    if (entry->position > m->sealed.seal.log_size)
        return true;
    VEC_PUSH(m->leaves, entry->event.leaf);
    if (entry->event.kind == EVENT_RECORD && !entry->conflict)
        VEC_PUSH(m->hashes, entry->event.hash);
    return true;
}

static bool find_entry(struct prover *m, struct error *err)
{
    const struct proof_request *q = m->request;
    if (!entry_each(m->db, m->sealed.row.id, q->tenant, q->session_id, false, collect, m, err))
        return false;
    if (m->leaves.count != m->sealed.seal.log_size)
        return error_set(err, ERROR_INPUT, "the seal covers %" PRIu32 " entries, and %zu are stored",
                         m->sealed.seal.log_size, m->leaves.count);
    if (!m->position) {
        m->obstacle = PROOF_NOT_FOUND;
        return error_set(err, ERROR_INPUT, "session %s has no record or rule %s",
                         text_quote(q->session_id).text, text_quote(q->id).text);
    }
    if (m->position <= m->sealed.seal.log_size)
        return true;
    m->obstacle = PROOF_NOT_SEALED;
    return error_set(err, ERROR_INPUT, "%s came after the seal, which does not cover it",
                     text_quote(q->id).text);
}

static void add_root_proof(struct buf *out, struct prover *m, const struct event *e)
{
    size_t index;
    struct path path;
    if (e->kind != EVENT_RECORD ||
        !merkle_sorted_path(m->hashes.items, m->hashes.count, &e->hash, &index, &path)) {
        canonical_null(out, "root_index");
        canonical_null(out, "root_proof");
        return;
    }
    struct ranges plan;
    merkle_plan_inclusion(index, m->hashes.count, &plan);
    canonical_int(out, "root_index", (int64_t)index);
    canonical_open(out, "root_proof", '[');
    for (size_t i = 0; i < path.count; i++) {
        canonical_open(out, NULL, '{');
        canonical_text(out, "position", slice_of(merkle_side(plan.items[i], index)));
        canonical_hash(out, "data", &path.hashes[i]);
        buf_char(out, '}');
    }
    buf_char(out, ']');
}

static void add_proof(struct buf *out, struct prover *m, const struct event *e)
{
    struct ranges plan;
    struct path log_path;
    merkle_plan_inclusion(m->position - 1, m->leaves.count, &plan);
    merkle_path(m->leaves.items, &plan, &log_path);

    buf_char(out, '{');
    canonical_int(out, "v", PROOF_VERSION);
    proof_add_entry(out, e);
    canonical_int(out, "position", m->position);
    proof_add_path(out, "log_path", &log_path);
    add_root_proof(out, m, e);
    sealed_session_members(out, &m->sealed);
    buf_char(out, '}');
}

static bool make(struct prover *m, struct buf *proof, struct error *err)
{
    if (!sealed_session_find(m->db, m->request, &m->arena, &m->sealed, &m->obstacle, err) ||
        !find_entry(m, err))
        return false;
    SCOPED_RESULT *row = verify_query_entry(m->db, m->sealed.row.id, m->position, err);
    struct entry entry;
    if (!row)
        return false;
    if (PQntuples(row) != 1 || !entry_read(&(struct row){.result = row}, &m->arena, &entry))
        return error_set(err, ERROR_INPUT, "the stored entry is malformed");
    entry.event.tenant = m->request->tenant;
    entry.event.session_id = m->request->session_id;
    if (!m->request->with_content)
        entry.event.content = entry.event.attributes = (struct slice){0};
    add_proof(proof, m, &entry.event);

    /* Damaged data gives an error here, instead of a proof that fails later. */
    struct proven proven;
    return proof_check_record(buf_slice(proof), &(struct trust){0}, &m->arena, &proven, err) == PROOF_HOLDS;
}

bool prove_entry(struct db *db, const struct proof_request *request, struct buf *out,
                 enum proof_obstacle *obstacle, struct error *err)
{
    SCOPED_BUF(proof);
    struct prover m = {.db = db, .request = request};
    bool ok = make(&m, &proof, err);
    if (ok)
        canonical_raw(out, NULL, buf_slice(&proof));
    *obstacle = ok ? PROOF_NO_OBSTACLE : proof_explain(m.obstacle, err);
    free(m.leaves.items);
    free(m.hashes.items);
    arena_free(&m.arena);
    return ok;
}

bool prove_checkpoint(struct db *db, struct buf *out, struct error *err)
{
    SCOPED_ARENA(arena);
    struct ledger_state state;
    struct checkpoint c = {0};
    bool extends;
    if (!ledger_state(db, &arena, &state, err) ||
        (state.note.ptr && !checkpoint_parse(state.note, &c, err)) ||
        !ledger_extends(db, &c.head, &state.diverged, &extends, err))
        return false;

    canonical_open(out, NULL, '{');
    canonical_text(out, "origin", state.note.ptr ? c.origin : state.origin);
    canonical_int(out, "size", (int64_t)c.head.size);
    if (state.note.ptr)
        canonical_hash(out, "root", &c.head.root);
    else
        canonical_null(out, "root");
    canonical_bool(out, "signed", c.note.signatures.len > 0);
    canonical_bool(out, "diverged", !extends);
    canonical_text(out, "note", state.note);
    buf_char(out, '}');
    return true;
}
