/* worker/audit/proof/record_check.c: checks the proof of one record or rule. */
#include "core/session/event.h"
#include "worker/audit/proof/proof_check.h"

static bool check_members(json_t *proof, struct error *err)
{
    json_error_t why;
    if (json_unpack_ex(proof, &why, JSON_STRICT | JSON_VALIDATE_ONLY, "{sI so sI so so so so sI so ss}", "v",
                       "entry", "position", "log_path", "root_index", "root_proof", "seal", "ledger_index",
                       "ledger_path", "checkpoint") != 0)
        return error_set(err, ERROR_INPUT, "it does not have just the members of a proof: %s", why.text);
    const json_t *entry = json_object_get(proof, "entry"), *seal = json_object_get(proof, "seal");
    return (json_equal(json_object_get(entry, "tenant"), json_object_get(seal, "tenant")) &&
            json_equal(json_object_get(entry, "session_id"), json_object_get(seal, "session_id"))) ||
           error_set(err, ERROR_INPUT, "`entry` and `seal` name different sessions");
}

static bool check_prose(const struct proof_object *proof, const json_t *entry, struct error *err)
{
    struct event e = {
        .kind = EVENT_RECORD,
        .id = proof_text(entry, "id"),
        .type = proof_text(entry, "type"),
        .task_id = proof_text(entry, "task_id"),
        .timestamp = proof_text(entry, "timestamp"),
        .content = proof->content,
        .attributes = proof->attributes,
    };
    SCOPED_BUF(scratch);
    struct hash digest;
    bool has_prev_hash = proof_hash(entry, "prev_hash", &e.prev_hash);
    event_digest_prose(&e, &scratch);
    if (e.content.ptr &&
        !(has_prev_hash && proof_hash(entry, "digest", &digest) && hash_equal(&e.digest, &digest)))
        return error_set(err, ERROR_INPUT, "`content` does not give the entry's `digest`");
    return !e.attributes.ptr ||
           (proof_hash(entry, "attributes_digest", &digest) && hash_equal(&e.attributes_digest, &digest)) ||
           error_set(err, ERROR_INPUT, "`attributes` do not give the entry's `attributes_digest`");
}

static bool in_log(const json_t *proof, const json_t *entry, const json_t *seal)
{
    struct hash leaf = proof_leaf(entry), root;
    struct path path;
    return proof_path(proof, "log_path", &path) && proof_hash(seal, "log_root", &root) &&
           merkle_includes(&root, proof_count(seal, "log_size"), &leaf, proof_count(proof, "position") - 1,
                           &path);
}

/* The sides do not enter the hashes, so they are compared with those that root_index implies. */
static bool in_root(const json_t *proof, const json_t *entry, const json_t *seal)
{
    const json_t *root_index = json_object_get(proof, "root_index"),
                 *steps = json_object_get(proof, "root_proof");
    if (!slice_equal(proof_text(entry, "event"), SLICE("record")))
        return json_is_null(root_index) && json_is_null(steps);
    uint64_t index = proof_count(proof, "root_index"), count = proof_count(seal, "record_count");
    if (!json_is_integer(root_index) || !json_is_array(steps) || index >= count || count > INT64_MAX)
        return false;

    struct ranges plan;
    merkle_plan_inclusion(index, count, &plan);
    struct path path = {.count = plan.count};
    for (size_t i = 0; i < plan.count; i++) {
        const json_t *step = json_array_get(steps, i);
        if (json_object_size(step) != 2 || !proof_hash(step, "data", &path.hashes[i]) ||
            !slice_equal(proof_text(step, "position"), slice_of(merkle_side(plan.items[i], index))))
            return false;
    }
    struct hash leaf, root;
    return json_array_size(steps) == plan.count && proof_hash(entry, "hash", &leaf) &&
           proof_hash(seal, "root", &root) && merkle_sorted_includes(&root, &leaf, &path);
}

static bool check(const struct proof_object *object, const struct trust *trust, struct arena *arena,
                  struct proven *out, struct error *err)
{
    json_t *proof = object->members;
    const json_t *entry = json_object_get(proof, "entry"), *seal = json_object_get(proof, "seal");
    *out = (struct proven){
        .id = arena_copy(arena, proof_text(entry, "id")),
        .position = (int64_t)proof_count(proof, "position"),
        .with_content = object->content.ptr != NULL,
    };
    if (!proof_check_seal(proof, trust, arena, &out->seal, err) || !check_members(proof, err))
        return false;
    if (!in_log(proof, entry, seal))
        return error_set(err, ERROR_INPUT,
                         "`entry`, `position` and `log_path` do not lead to the seal's `log_root`");
    return check_prose(object, entry, err) &&
           (in_root(proof, entry, seal) ||
            error_set(err, ERROR_INPUT, "`root_index` and `root_proof` do not lead to the seal's `root`"));
}

enum proof_verdict proof_check_record(struct slice json, const struct trust *trust, struct arena *arena,
                                      struct proven *out, struct error *err)
{
    struct proof_object object;
    enum proof_verdict verdict = proof_object_parse(json, arena, &object, err);
    if (verdict == PROOF_HOLDS && !check(&object, trust, arena, out, err))
        verdict = PROOF_FAILS;
    json_decref(object.members);
    return verdict;
}
