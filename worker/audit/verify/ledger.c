/* worker/audit/verify/ledger.c: the ledger against the seals, and the checkpoints against the ledger. */
#include <inttypes.h>

#include "core/base/text.h"
#include "pg/write/ledger.h"
#include "worker/audit/verify/verification.h"

/* One wrong leaf spoils every node and checkpoint above it, so only the first of each is reported. */
struct climb {
    struct verification *q;
    struct frontier frontier;
    int64_t last_index;
    uint64_t checkpointed; /* The size of the largest sound checkpoint. */
    bool gap, bad_node, bad_checkpoint;
};

static void forget_session(struct verification *q)
{
    q->tenant = q->session_id = (struct slice){0};
}

/* Checks a stored checkpoint, which should be of `head`, and its signature. */
static bool check_stored(struct verification *q, struct slice note, const struct head *head, bool quietly)
{
    struct checkpoint c;
    const struct verifier *by;
    struct error why;
    bool sound =
        checkpoint_parse(note, &c, &why) && note_verify(&c.note, q->plan->keys, &by, &why) &&
        (head_equal(&c.head, head) ||
         error_set(&why, ERROR_INPUT, "it has the size %" PRIu64 " and the root %s, but the ledger gives %s",
                   c.head.size, hash_hex(&c.head.root).text, hash_hex(&head->root).text));
    /* The same key may sign other audits, whose ledgers must not pass for this one. */
    if (sound && by && slice_equal(c.origin, q->audit->origin))
        q->totals.signed_size = head->size;
    if (!sound && !quietly)
        verification_differ(q, "checkpoint", 0, "note", "the one stored for size %" PRIu64 ": %s", head->size,
                            why.message);
    return sound;
}

static void add_leaf(struct climb *c, const struct stored_leaf *leaf)
{
    struct verification *q = c->q;
    q->totals.ledger_size++;
    if (leaf->index != c->last_index + 1) {
        verification_differ(q, "ledger", 0, "ledger_index",
                            "after %" PRId64 " leaves, the next has index %" PRId64, c->last_index + 1,
                            leaf->index);
        c->gap = true;
    }
    c->last_index = leaf->index;

    struct hash stored = {{0}};
    if (leaf->hashes.len >= HASH_SIZE)
        memcpy(stored.bytes, leaf->hashes.ptr, HASH_SIZE);
    struct hash made = leaf->has_seal ? seal_leaf(&leaf->seal) : stored;
    q->tenant = leaf->seal.tenant;
    q->session_id = leaf->seal.session_id;
    if (!leaf->has_seal)
        verification_differ(q, "ledger", 0, NULL, "the seal of leaf %" PRId64 " is missing", leaf->index);
    else if (!hash_equal(&made, &stored))
        verification_differ(q, "ledger", 0, "leaf", "leaf %" PRId64 " is not that of the stored seal",
                            leaf->index);
    forget_session(q);

    struct path nodes;
    frontier_add(&c->frontier, &stored, &nodes);
    if (!c->gap && !c->bad_node &&
        !slice_equal(leaf->hashes, (struct slice){(const char *)nodes.hashes, nodes.count * HASH_SIZE})) {
        verification_differ(q, "ledger", 0, "hashes",
                            "the nodes at index %" PRId64 " do not follow from the leaves", leaf->index);
        c->bad_node = true;
    }
}

static bool visit(void *context, const struct stored_leaf *leaf, struct error *err)
{
    (void)err;
    struct climb *c = context;
    if (c->frontier.size == 0 || leaf->index != c->last_index)
        add_leaf(c, leaf);
    if (!leaf->note.ptr || c->gap)
        return true;
    struct head head = {c->frontier.size, frontier_root(&c->frontier)};
    if (check_stored(c->q, leaf->note, &head, c->bad_checkpoint))
        c->checkpointed = head.size;
    else
        c->bad_checkpoint = true;
    return true;
}

/* A ledger that lacks a hash is a difference, not a failure. */
static bool excuse_damage(struct verification *q, bool ok, struct error *err)
{
    if (ok || err->code != ERROR_INPUT)
        return ok;
    verification_differ(q, "ledger", 0, "hashes", "%s", err->message);
    *err = (struct error){0};
    return true;
}

/* Holds the ledger to the checkpoints that did not come from it. */
static bool check_outside(struct verification *q, const struct head *head, const struct head *diverged,
                          struct error *err)
{
    bool extends;
    if (!ledger_extends(q->db, head, diverged, &extends, err))
        return false;
    if (!extends)
        verification_differ(q, "ledger", 0, NULL,
                            "it does not extend a checkpoint of size %" PRIu64 " that a worker had seen",
                            diverged->size);

    for (size_t i = 0; i < q->plan->kept_count; i++) {
        const struct checkpoint *kept = &q->plan->kept[i];
        const struct verifier *by;
        struct error why;
        if (!note_verify(&kept->note, q->plan->keys, &by, &why))
            verification_differ(q, "checkpoint", 0, "note", "the given one: %s", why.message);
        if (!ledger_extends(q->db, head, &kept->head, &extends, err))
            return false;
        if (!extends)
            verification_differ(
                q, "ledger", 0, NULL,
                "at size %" PRIu64 " it does not extend the given checkpoint of size %" PRIu64 "%s",
                head->size, kept->head.size,
                slice_equal(kept->origin, q->audit->origin) ? "" : ", which is of another origin");
    }
    return true;
}

bool verify_ledger(struct verification *q, struct error *err)
{
    SCOPED_ARENA(arena);
    struct climb c = {.q = q, .last_index = -1};
    struct ledger_state state;
    forget_session(q);
    if (!verify_query_leaves(q->db, visit, &c, err) || !ledger_state(q->db, &arena, &state, err))
        return false;

    /* Leaves and their checkpoint are stored in one transaction, so a snapshot never sees them apart. */
    struct head head = {c.frontier.size, frontier_root(&c.frontier)};
    if (!c.gap && !c.bad_checkpoint && c.checkpointed < head.size)
        verification_differ(q, "checkpoint", 0, NULL, "none covers the leaves from index %" PRIu64 " on",
                            c.checkpointed);
    bool nothing_signed = q->totals.seals > 0 && q->totals.signed_size == 0;
    if (q->plan->keys.count && (q->totals.signed_size < head.size || nothing_signed))
        verification_differ(q, "checkpoint", 0, "signature",
                            "no signature by the given keys covers the seals from index %" PRIu64 " on",
                            q->totals.signed_size);
    return excuse_damage(q, check_outside(q, &head, &state.diverged, err), err);
}

static bool check_included(struct verification *q, const struct head *head, struct arena *arena,
                           struct error *err)
{
    struct seal seal;
    int64_t index;
    if (!seal_find(q->db, q->plan->session, arena, &seal, err) ||
        !ledger_find(q->db, q->plan->session, &index, err))
        return false;
    q->tenant = seal.tenant;
    q->session_id = seal.session_id;
    if (seal.v && q->plan->keys.count && (index < 0 || q->totals.signed_size == 0))
        verification_differ(q, "checkpoint", 0, "signature",
                            "no signature by the given keys covers the seal");
    if (index < 0)
        return true;

    struct ranges plan;
    struct path path;
    struct hash leaf = seal_leaf(&seal);
    merkle_plan_inclusion((uint64_t)index, head->size, &plan);
    if (!ledger_path(q->db, &plan, &path, err))
        return false;
    if (!merkle_includes(&head->root, head->size, &leaf, (uint64_t)index, &path))
        verification_differ(q, "ledger", 0, "leaf", "the stored seal is not its leaf %" PRId64, index);
    return true;
}

static bool check_head(struct verification *q, struct arena *arena, struct error *err)
{
    struct ledger_state state;
    struct frontier f;
    if (!ledger_state(q->db, arena, &state, err) || !ledger_frontier(q->db, state.size, &f, err))
        return false;
    struct head head = {f.size, frontier_root(&f)};
    q->totals.ledger_size = head.size;
    if (head.size || state.note.ptr)
        check_stored(q, state.note, &head, false);
    return check_outside(q, &head, &state.diverged, err) && check_included(q, &head, arena, err);
}

bool verify_inclusion(struct verification *q, struct error *err)
{
    SCOPED_ARENA(arena);
    return excuse_damage(q, check_head(q, &arena, err), err);
}
