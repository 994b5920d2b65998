#include "worker/audit/proof/proof_check.h"

#include <jansson.h>

#include "core/base/canonical_json.h"
#include "core/merkle/merkle.h"
#include "core/session/event.h"
#include "core/session/seal.h"
#include "schema/json/scan.h"
#include "worker/audit/proof/prove.h"

/* A proof in two parts. Jansson cannot hold a lone surrogate, so the prose is read apart from the rest. */
struct parts {
    struct slice content, attributes; /* As JSON; absent if the proof has none. */
    struct buf rest;
};

struct members {
    json_t *entry, *log_path, *root_index, *root_proof, *seal, *ledger_path;
    json_int_t position, ledger_index;
    struct slice checkpoint;
};

static bool split(struct slice json, struct arena *arena, struct parts *out, struct error *err)
{
    SCOPED_BUF(scratch);
    if (slice_starts(json, UTF8_BOM))
        json = slice_from(json, UTF8_BOM.len);
    struct scanner s = scan_start(json, arena, &scratch, err);
    struct nest nest;
    if (scan_peek(&s) != '{' || !scan_enter(&s, '{', &nest))
        return error_set(err, ERROR_INPUT, "it is not a JSON object");

    buf_char(&out->rest, '{');
    for (struct slice key; scan_member(&s, &nest, &key);) {
        const char *start = s.at;
        if (!scan_skip(&s))
            return false;
        struct slice value = {start, (size_t)(s.at - start)};
        if (slice_equal(key, SLICE("content")) && !out->content.ptr) {
            out->content = value;
        } else if (slice_equal(key, SLICE("attributes")) && !out->attributes.ptr) {
            out->attributes = value;
        } else {
            canonical_text(&out->rest, NULL, key);
            buf_char(&out->rest, ':');
            buf_add(&out->rest, value);
        }
    }
    buf_char(&out->rest, '}');
    return !s.failed && scan_finish(&s);
}

static struct slice text_of(const json_t *value)
{
    return (struct slice){json_string_value(value), json_string_length(value)};
}

static struct slice text_at(const json_t *object, const char *key)
{
    return text_of(json_object_get(object, key));
}

static uint64_t count_at(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static bool hash_at(const json_t *object, const char *key, struct hash *out)
{
    return hash_parse(text_at(object, key), out);
}

static int append(const char *bytes, size_t len, void *out)
{
    buf_bytes(out, bytes, len);
    return 0;
}

/* Whatever the object holds is hashed. For texts without control characters, Jansson's JSON is canonical. */
static struct hash leaf_of(const json_t *object)
{
    SCOPED_BUF(bytes);
    buf_char(&bytes, '\0');
    json_dump_callback(object, append, &bytes, JSON_COMPACT | JSON_SORT_KEYS);
    return hash_of(bytes.data, bytes.len);
}

static bool read_path(const json_t *array, struct path *out)
{
    out->count = json_array_size(array);
    if (!json_is_array(array) || out->count > MERKLE_MAX_PATH)
        return false;
    for (size_t i = 0; i < out->count; i++)
        if (!hash_parse(text_of(json_array_get(array, i)), &out->hashes[i]))
            return false;
    return true;
}

static bool read_members(json_t *proof, struct members *m, struct error *err)
{
    json_error_t why;
    json_int_t version = 0;
    if (count_at(proof, "v") != PROOF_VERSION)
        return error_set(err, ERROR_INPUT,
                         "`v` is not %d, the one version of proofs that this loopseal reads", PROOF_VERSION);
    if (json_unpack_ex(proof, &why, JSON_STRICT, "{sI so sI so so so so sI so ss%}", "v", &version, "entry",
                       &m->entry, "position", &m->position, "log_path", &m->log_path, "root_index",
                       &m->root_index, "root_proof", &m->root_proof, "seal", &m->seal, "ledger_index",
                       &m->ledger_index, "ledger_path", &m->ledger_path, "checkpoint", &m->checkpoint.ptr,
                       &m->checkpoint.len) != 0)
        return error_set(err, ERROR_INPUT, "it does not have just the members of a proof: %s", why.text);
    if (count_at(m->seal, "v") != SEAL_VERSION)
        return error_set(err, ERROR_INPUT, "`seal` is not of version %d", SEAL_VERSION);
    return (json_equal(json_object_get(m->entry, "tenant"), json_object_get(m->seal, "tenant")) &&
            json_equal(json_object_get(m->entry, "session_id"), json_object_get(m->seal, "session_id"))) ||
           error_set(err, ERROR_INPUT, "`entry` and `seal` name different sessions");
}

static bool scan_string(struct scanner *s, struct slice *text)
{
    bool plain;
    return scan_peek(s) == '"' && scan_scalar(s, text, &plain);
}

static bool content_matches(struct slice json, const json_t *entry, struct arena *arena)
{
    SCOPED_BUF(scratch);
    struct error ignored;
    struct scanner s = scan_start(json, arena, &scratch, &ignored);
    struct event e = {
        .kind = EVENT_RECORD,
        .id = text_at(entry, "id"),
        .type = text_at(entry, "type"),
        .task_id = text_at(entry, "task_id"),
        .timestamp = text_at(entry, "timestamp"),
    };
    struct hash digest;
    if (!scan_string(&s, &e.content) || !hash_at(entry, "prev_hash", &e.prev_hash) ||
        !hash_at(entry, "digest", &digest))
        return false;
    event_digest_prose(&e, &scratch);
    return hash_equal(&e.digest, &digest);
}

static bool attributes_match(struct slice json, const json_t *entry, struct arena *arena)
{
    SCOPED_BUF(scratch);
    struct error ignored;
    struct scanner s = scan_start(json, arena, &scratch, &ignored);
    struct attribute {
        struct slice name, value;
    } pair;
    VEC(struct attribute) pairs = {0};
    struct nest nest;
    bool ok = scan_peek(&s) == '{' && scan_enter(&s, '{', &nest);
    while (ok && scan_member(&s, &nest, &pair.name) && (ok = scan_string(&s, &pair.value)))
        VEC_PUSH(pairs, pair);
    if (pairs.count)
        qsort(pairs.items, pairs.count, sizeof pair, slice_order);

    SCOPED_BUF(canonical);
    buf_char(&canonical, '{');
    for (size_t i = 0; i < pairs.count; i++) {
        canonical_text(&canonical, NULL, pairs.items[i].name);
        buf_char(&canonical, ':');
        canonical_quote(&canonical, pairs.items[i].value);
    }
    buf_char(&canonical, '}');
    free(pairs.items);
    struct hash found = hash_of(canonical.data, canonical.len), digest;
    return ok && !s.failed && hash_at(entry, "attributes_digest", &digest) && hash_equal(&found, &digest);
}

static bool in_log(const struct members *m)
{
    struct hash leaf = leaf_of(m->entry), root;
    struct path path;
    return m->position > 0 && read_path(m->log_path, &path) && hash_at(m->seal, "log_root", &root) &&
           merkle_includes(&root, count_at(m->seal, "log_size"), &leaf, (uint64_t)m->position - 1, &path);
}

/* The sides do not enter the hashes, so they are compared with those that root_index implies. */
static bool in_root(const struct members *m)
{
    if (!slice_equal(text_at(m->entry, "event"), SLICE("record")))
        return json_is_null(m->root_index) && json_is_null(m->root_proof);
    uint64_t index = (uint64_t)json_integer_value(m->root_index), count = count_at(m->seal, "record_count");
    if (!json_is_integer(m->root_index) || !json_is_array(m->root_proof) || index >= count ||
        count > INT64_MAX)
        return false;

    struct ranges plan;
    merkle_plan_inclusion(index, count, &plan);
    struct path path = {.count = plan.count};
    for (size_t i = 0; i < plan.count; i++) {
        const json_t *step = json_array_get(m->root_proof, i);
        if (json_object_size(step) != 2 || !hash_at(step, "data", &path.hashes[i]) ||
            !slice_equal(text_at(step, "position"), slice_of(merkle_side(plan.items[i], index))))
            return false;
    }
    struct hash leaf, root;
    return json_array_size(m->root_proof) == plan.count && hash_at(m->entry, "hash", &leaf) &&
           hash_at(m->seal, "root", &root) && merkle_sorted_includes(&root, &leaf, &path);
}

static bool in_ledger(const struct members *m, const struct head *head)
{
    struct hash leaf = leaf_of(m->seal);
    struct path path;
    return read_path(m->ledger_path, &path) &&
           merkle_includes(&head->root, head->size, &leaf, (uint64_t)m->ledger_index, &path);
}

static bool check_signature(struct verifiers keys, struct proven *p, struct error *err)
{
    if (!note_verify(&p->checkpoint.note, keys, &p->signer, err))
        return error_prefix(err, "`checkpoint`");
    return keys.count == 0 || p->signer ||
           error_set(err, ERROR_INPUT, "`checkpoint` is not signed%s",
                     p->checkpoint.note.signatures.len ? " by any of the given keys" : "");
}

static bool check(json_t *proof, const struct parts *parts, struct verifiers keys, struct arena *arena,
                  struct proven *out, struct error *err)
{
    struct members m = {0};
    if (!read_members(proof, &m, err))
        return false;
    *out = (struct proven){
        .tenant = arena_copy(arena, text_at(m.entry, "tenant")),
        .session_id = arena_copy(arena, text_at(m.entry, "session_id")),
        .id = arena_copy(arena, text_at(m.entry, "id")),
        .position = m.position,
        .ledger_index = m.ledger_index,
        .with_content = parts->content.ptr != NULL,
    };
    if (!checkpoint_parse(arena_copy(arena, m.checkpoint), &out->checkpoint, err))
        return error_prefix(err, "`checkpoint`");
    if (!in_log(&m))
        return error_set(err, ERROR_INPUT,
                         "`entry`, `position` and `log_path` do not lead to the seal's `log_root`");
    if (parts->content.ptr && !content_matches(parts->content, m.entry, arena))
        return error_set(err, ERROR_INPUT, "`content` does not give the entry's `digest`");
    if (parts->attributes.ptr && !attributes_match(parts->attributes, m.entry, arena))
        return error_set(err, ERROR_INPUT, "`attributes` do not give the entry's `attributes_digest`");
    if (!in_root(&m))
        return error_set(err, ERROR_INPUT, "`root_index` and `root_proof` do not lead to the seal's `root`");
    if (!in_ledger(&m, &out->checkpoint.head))
        return error_set(err, ERROR_INPUT,
                         "`seal`, `ledger_index` and `ledger_path` do not lead to the checkpoint's root");
    return check_signature(keys, out, err);
}

enum proof_verdict proof_check(struct slice json, struct verifiers keys, struct arena *arena,
                               struct proven *out, struct error *err)
{
    struct parts parts = {0};
    if (!split(json, arena, &parts, err)) {
        buf_free(&parts.rest);
        return PROOF_UNREADABLE;
    }
    json_error_t why;
    json_t *proof = json_loadb(parts.rest.data, parts.rest.len, JSON_REJECT_DUPLICATES, &why);
    bool holds = proof ? check(proof, &parts, keys, arena, out, err)
                       : error_set(err, ERROR_INPUT, "it is malformed: %s", why.text);
    json_decref(proof);
    buf_free(&parts.rest);
    return holds ? PROOF_HOLDS : PROOF_FAILS;
}
