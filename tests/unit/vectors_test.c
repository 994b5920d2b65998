/* Hashes and trees against vectors that other implementations made. The vectors are public data that the
 * repository does not hold, so each test skips without them. */
#include <jansson.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/merkle/tree.h"
#include "tests/unit/support/public.h"
#include "tests/unit/support/trial.h"

enum {
    SURROGATE_SHIFT = 0x1000,
};

/* Jansson refuses lone surrogates, so every \udXXX that is one is read as \ueXXX, in the private use area. */
static json_t *load_vectors(const char *name)
{
    SCOPED_BUF(text);
    public_vectors(name, &text);
    buf_string(&text);
    for (char *at = text.data; (at = strchr(at, '\\')); at += 2)
        if (at[1] == 'u' && at[2] == 'd' && at[3] >= '8')
            at[2] = 'e';
    json_t *vectors = json_loads(text.data, JSON_ALLOW_NUL, NULL);
    assert_non_null(vectors);
    return vectors;
}

/* A string of the vectors as WTF-8, with its surrogates shifted back and paired. */
static struct slice text_of(struct arena *arena, const json_t *object, const char *key)
{
    const json_t *string = json_object_get(object, key);
    struct slice in = {json_string_value(string), json_string_length(string)};
    char *out = arena_alloc(arena, in.len + 4, 1);
    size_t len = 0;
    for (uint32_t point, last = 0; in.len; last = point) {
        in = slice_from(in, text_decode(in, &point));
        if (text_is_surrogate(point - SURROGATE_SHIFT))
            point -= SURROGATE_SHIFT;
        if (last >> 10 == 0xd800 >> 10 && point >> 10 == 0xdc00 >> 10) {
            point = 0x10000 + ((last & 0x3ff) << 10 | (point & 0x3ff));
            len -= 3;
        }
        len += text_encode(point, out + len);
    }
    return (struct slice){out, len};
}

static struct hash hash_from(const json_t *hex)
{
    struct hash h;
    assert_true(hash_parse(slice_of(json_string_value(hex)), &h));
    return h;
}

static struct hash *hashes_from(struct arena *arena, const json_t *list)
{
    struct hash *hashes = arena_alloc(arena, json_array_size(list), sizeof *hashes);
    for (size_t i = 0; i < json_array_size(list); i++)
        hashes[i] = hash_from(json_array_get(list, i));
    return hashes;
}

static void assert_hash_is(struct hash h, const json_t *object, const char *key)
{
    assert_string_equal(hash_hex(&h).text, json_string_value(json_object_get(object, key)));
}

/* The list under `key`, which must not be empty. */
static json_t *list_in(const json_t *vectors, const char *key)
{
    json_t *list = json_object_get(vectors, key);
    assert_true(json_array_size(list) > 0);
    print_message("%zu %s\n", json_array_size(list), key);
    return list;
}

static void record_digests_are_those_of_json_stringify(void **state)
{
    (void)state;
    json_t *vectors = load_vectors("record-hash.json");
    json_t *cases = list_in(vectors, "cases");
    SCOPED_ARENA(arena);
    SCOPED_BUF(scratch);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_object_get(json_array_get(cases, i), "record");
        struct event e = {
            .id = text_of(&arena, record, "id"),
            .type = text_of(&arena, record, "type"),
            .task_id = text_of(&arena, record, "task_id"),
            .timestamp = text_of(&arena, record, "timestamp"),
            .content = text_of(&arena, record, "content"),
            .prev_hash = hash_from(json_object_get(record, "prev_hash")),
        };
        event_digest_prose(&e, &scratch);
        assert_hash_is(e.digest, json_array_get(cases, i), "hash");
    }
    json_decref(vectors);
}

static void sorted_roots_are_those_of_merkletreejs(void **state)
{
    (void)state;
    json_t *vectors = load_vectors("sorted-merkle.json");
    json_t *trees = list_in(vectors, "trees");
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < json_array_size(trees); i++) {
        const json_t *tree = json_array_get(trees, i);
        const json_t *leaves = json_object_get(tree, "leaves");
        assert_hash_is(tree_sorted_root(hashes_from(&arena, leaves), json_array_size(leaves)), tree, "root");
    }
    json_decref(vectors);
}

static void log_roots_are_those_of_certificate_transparency(void **state)
{
    (void)state;
    json_t *vectors = load_vectors("rfc6962/roots.json");
    json_t *roots = list_in(vectors, "roots");
    SCOPED_ARENA(arena);
    const struct hash *leaves = hashes_from(&arena, json_object_get(vectors, "leaf_hashes"));
    for (size_t i = 0; i < json_array_size(roots); i++) {
        const json_t *root = json_array_get(roots, i);
        size_t size = (size_t)json_integer_value(json_object_get(root, "size"));
        assert_hash_is(tree_log_root(leaves, size), root, "root");
    }
    json_decref(vectors);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(record_digests_are_those_of_json_stringify),
        cmocka_unit_test(sorted_roots_are_those_of_merkletreejs),
        cmocka_unit_test(log_roots_are_those_of_certificate_transparency),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
