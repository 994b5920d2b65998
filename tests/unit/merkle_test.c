/* Proofs in both trees, and signed notes: against the plain definitions, and against published vectors. */
#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/merkle/checkpoint.h"
#include "core/merkle/merkle.h"
#include "core/merkle/origin_note.h"
#include "core/merkle/tree.h"
#include "tests/unit/support/public.h"

enum {
    MOST = 70,
};

static void fill(struct hash *leaves)
{
    for (uint32_t i = 0; i < MOST; i++)
        leaves[i] = hash_of(&i, sizeof i);
}

/* RFC 6962, sections 2.1 to 2.1.2, as they are written there. These share only SHA-256 with core/merkle. */
static size_t rfc_split(size_t n)
{
    size_t k = 1;
    while (2 * k < n)
        k *= 2;
    return k;
}

static struct hash rfc_mth(const struct hash *d, size_t n) /* NOLINT(misc-no-recursion) */
{
    if (n == 1)
        return d[0];
    size_t k = rfc_split(n);
    struct hash left = rfc_mth(d, k), right = rfc_mth(d + k, n - k);
    uint8_t node[1 + 2 * HASH_SIZE] = {1};
    memcpy(node + 1, &left, HASH_SIZE);
    memcpy(node + 1 + HASH_SIZE, &right, HASH_SIZE);
    return hash_of(node, sizeof node);
}

static void rfc_path(size_t m, const struct hash *d, size_t n,
                     struct path *out) /* NOLINT(misc-no-recursion) */
{
    if (n == 1)
        return;
    size_t k = rfc_split(n);
    if (m < k)
        rfc_path(m, d, k, out);
    else
        rfc_path(m - k, d + k, n - k, out);
    out->hashes[out->count++] = m < k ? rfc_mth(d + k, n - k) : rfc_mth(d, k);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void rfc_subproof(size_t m, const struct hash *d, size_t n, bool whole, struct path *out)
{
    if (m == n) {
        if (!whole)
            out->hashes[out->count++] = rfc_mth(d, n);
        return;
    }
    size_t k = rfc_split(n);
    if (m <= k)
        rfc_subproof(m, d, k, whole, out);
    else
        rfc_subproof(m - k, d + k, n - k, false, out);
    out->hashes[out->count++] = m <= k ? rfc_mth(d + k, n - k) : rfc_mth(d, k);
}

static void assert_plan_gives(const struct hash *leaves, const struct ranges *plan,
                              const struct path *expected)
{
    struct path path;
    merkle_path(leaves, plan, &path);
    assert_int_equal(path.count, expected->count);
    assert_memory_equal(path.hashes, expected->hashes, path.count * HASH_SIZE);
}

static void roots_paths_and_consistency_proofs_are_those_that_the_rfc_defines(void **state)
{
    (void)state;
    struct hash leaves[MOST];
    fill(leaves);
    for (size_t size = 1; size <= MOST; size++) {
        struct hash root = tree_log_root(leaves, size), expected = rfc_mth(leaves, size);
        assert_true(hash_equal(&root, &expected));
        for (size_t m = 0; m < size; m++) {
            struct ranges plan;
            struct path path = {0}, proof = {0};
            rfc_path(m, leaves, size, &path);
            merkle_plan_inclusion(m, size, &plan);
            assert_plan_gives(leaves, &plan, &path);
            rfc_subproof(m + 1, leaves, size, true, &proof);
            merkle_plan_consistency(m + 1, size, &plan);
            assert_plan_gives(leaves, &plan, &proof);
        }
    }
}

/* Section 2.1.3, which names the nodes of a tree of seven leaves by letters. */
static void the_example_of_the_rfc_has_the_proofs_that_it_lists(void **state)
{
    (void)state;
    static const struct range nodes[] = {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 6},
                                         {0, 2}, {2, 4}, {4, 6}, {6, 7}, {0, 4}, {4, 7}};
    static const struct {
        void (*plan)(uint64_t, uint64_t, struct ranges *);
        uint64_t from;
        const char *letters;
    } cases[] = {
        {merkle_plan_inclusion, 0, "bhl"},    {merkle_plan_inclusion, 3, "cgl"},
        {merkle_plan_inclusion, 4, "fjk"},    {merkle_plan_inclusion, 6, "ik"},
        {merkle_plan_consistency, 3, "cdgl"}, {merkle_plan_consistency, 4, "l"},
        {merkle_plan_consistency, 6, "ijk"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ranges plan;
        cases[i].plan(cases[i].from, 7, &plan);
        assert_int_equal(plan.count, strlen(cases[i].letters));
        for (size_t k = 0; k < plan.count; k++)
            assert_memory_equal(&plan.items[k], &nodes[cases[i].letters[k] - 'a'], sizeof *nodes);
    }
}

static void every_leaf_is_included_at_its_own_index_alone(void **state)
{
    (void)state;
    struct hash leaves[MOST];
    fill(leaves);
    for (size_t size = 1; size <= MOST; size++) {
        struct hash root = tree_log_root(leaves, size);
        for (size_t index = 0; index < size; index++) {
            struct ranges plan;
            struct path path;
            merkle_plan_inclusion(index, size, &plan);
            merkle_path(leaves, &plan, &path);
            for (size_t claimed = 0; claimed <= size; claimed++)
                if (merkle_includes(&root, size, &leaves[index], claimed, &path) != (claimed == index))
                    fail_msg("leaf %zu of %zu, claimed at %zu", index, size, claimed);
        }
    }
}

static void a_log_extends_each_of_its_beginnings_and_no_other(void **state)
{
    (void)state;
    struct hash leaves[MOST];
    fill(leaves);
    for (size_t size = 1; size <= MOST; size++) {
        struct hash root = tree_log_root(leaves, size);
        for (size_t old = 1; old <= size; old++) {
            struct hash old_root = tree_log_root(leaves, old);
            struct ranges plan;
            struct path path;
            merkle_plan_consistency(old, size, &plan);
            merkle_path(leaves, &plan, &path);
            assert_true(merkle_extends(&root, size, &old_root, old, &path));
            for (size_t i = 0; i < path.count; i++) {
                path.hashes[i].bytes[0] ^= 1;
                assert_false(merkle_extends(&root, size, &old_root, old, &path));
                path.hashes[i].bytes[0] ^= 1;
            }
            old_root.bytes[0] ^= 1;
            assert_false(merkle_extends(&root, size, &old_root, old, &path));
        }
    }
}

static void the_largest_log_has_plans_that_fit(void **state)
{
    (void)state;
    struct ranges plan;
    merkle_plan_inclusion(0, INT64_MAX, &plan);
    assert_int_equal(plan.count, 63);
    merkle_plan_consistency(3, INT64_MAX, &plan);
    assert_int_equal(plan.count, MERKLE_MAX_PATH);
}

static void a_frontier_gives_the_root_and_each_completed_subtree(void **state)
{
    (void)state;
    struct hash leaves[MOST];
    fill(leaves);
    struct frontier f = {0};
    for (size_t size = 1; size <= MOST; size++) {
        struct path completed;
        frontier_add(&f, &leaves[size - 1], &completed);
        struct hash found = frontier_root(&f), expected = tree_log_root(leaves, size);
        assert_true(hash_equal(&found, &expected));
        assert_int_equal(completed.count, __builtin_ctzll(size) + 1);
        for (size_t height = 0; height < completed.count; height++) {
            size_t width = (size_t)1 << height;
            expected = tree_log_root(leaves + size - width, width);
            assert_true(hash_equal(&completed.hashes[height], &expected));
        }
    }
}

static void every_sorted_proof_leads_to_the_root_along_the_planned_shape(void **state)
{
    (void)state;
    struct hash leaves[MOST], scratch[MOST];
    fill(leaves);
    for (size_t size = 1; size <= MOST; size++) {
        struct hash root = tree_sorted_root(memcpy(scratch, leaves, sizeof leaves), size);
        for (size_t i = 0; i < MOST; i++) {
            size_t index;
            struct path path;
            struct ranges plan;
            bool found =
                merkle_sorted_path(memcpy(scratch, leaves, sizeof leaves), size, &leaves[i], &index, &path);
            assert_int_equal(found, i < size);
            if (!found)
                continue;
            merkle_plan_inclusion(index, size, &plan);
            assert_int_equal(path.count, plan.count);
            assert_true(merkle_sorted_includes(&root, &leaves[i], &path));
        }
    }
}

static struct signer signer_named(const char *name, uint8_t seed)
{
    struct signer s;
    struct error err;
    assert_true(signer_make(slice_of(name), (const uint8_t[NOTE_KEY_SIZE]){seed}, &s, &err));
    return s;
}

static bool is_signed_by(struct slice bytes, const struct verifier *key)
{
    struct note note;
    struct error err;
    const struct verifier *by;
    return note_parse(bytes, &note, &err) && note_verify(&note, (struct verifiers){key, 1}, &by, &err) && by;
}

static void a_signed_checkpoint_fails_with_any_bit_changed_or_another_key(void **state)
{
    (void)state;
    struct signer s = signer_named("example.com/a", 1), namesake = signer_named("example.com/a", 2);
    struct head head = {12, hash_of("x", 1)};
    struct checkpoint c;
    struct error err;
    SCOPED_BUF(note);
    checkpoint_add(&note, SLICE("loopseal/a/00"), &head);
    assert_false(is_signed_by(buf_slice(&note), &s.verifier));
    assert_true(note_sign(&note, &s, &err));
    assert_true(checkpoint_parse(buf_slice(&note), &c, &err) && head_equal(&c.head, &head));
    assert_true(is_signed_by(buf_slice(&note), &s.verifier));
    assert_false(is_signed_by(buf_slice(&note), &namesake.verifier));

    for (size_t bit = 0; bit < 8 * note.len; bit++) {
        uint8_t *byte = (uint8_t *)note.data + bit / 8;
        *byte ^= 1U << bit % 8;
        if (is_signed_by(buf_slice(&note), &s.verifier))
            fail_msg("bit %zu makes no difference", bit);
        *byte ^= 1U << bit % 8;
    }
}

static void a_note_for_a_new_origin_and_a_checkpoint_do_not_pass_for_each_other(void **state)
{
    (void)state;
    struct signer s = signer_named("example.com/a", 1), other = signer_named("example.com/a", 2);
    struct origin_note moved = {SLICE("7"), SLICE("o"), 1234, {0, hash_of("", 0)}}, read;
    struct checkpoint c;
    struct error err;
    SCOPED_BUF(note);
    assert_true(origin_note_sign(&note, &moved, &s, &err));
    assert_true(origin_note_open(buf_slice(&note), &s.verifier, &read));
    assert_true(slice_equal(read.audit, moved.audit) && slice_equal(read.origin, moved.origin) &&
                read.instant == moved.instant && head_equal(&read.head, &moved.head));
    assert_false(origin_note_open(buf_slice(&note), &other.verifier, &read));
    assert_false(checkpoint_parse(buf_slice(&note), &c, &err));

    note.len = 0;
    checkpoint_add(&note, moved.origin, &moved.head);
    assert_true(note_sign(&note, &s, &err));
    assert_false(origin_note_open(buf_slice(&note), &s.verifier, &read));
}

static void keys_read_back_and_are_not_taken_for_each_other(void **state)
{
    (void)state;
    struct signer s = signer_named("example.com/a", 1), again;
    struct verifier v;
    struct error err;
    SCOPED_BUF(secret);
    SCOPED_BUF(shown);
    signer_add(&secret, &s);
    verifier_add(&shown, &s.verifier);
    assert_true(signer_parse(buf_slice(&secret), &again, &err));
    assert_memory_equal(again.seed, s.seed, NOTE_KEY_SIZE);
    assert_true(verifier_parse(buf_slice(&shown), KEY_LOG, &v, &err));
    assert_memory_equal(v.key, s.verifier.key, NOTE_KEY_SIZE);
    assert_false(signer_parse(buf_slice(&shown), &again, &err));
    assert_false(verifier_parse(buf_slice(&secret), KEY_LOG, &v, &err));
    shown.data[0] = 'E';
    assert_false(verifier_parse(buf_slice(&shown), KEY_LOG, &v, &err));

    static const char *const bad_names[] = {"", "a b", "a+b", "a\n", "\xff", "a\xc2\xa0"};
    for (size_t i = 0; i < COUNT_OF(bad_names); i++)
        assert_false(signer_make(slice_of(bad_names[i]), s.seed, &again, &err));
}

static void a_checkpoint_has_one_spelling(void **state)
{
    (void)state;
#define ROOT "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="
    static const char *const good[] = {"o\n0\n" ROOT "\n", "o\n7\n" ROOT "\nan extension\n"};
    static const char *const bad[] = {
        "o\n7\n" ROOT,
        "\n7\n" ROOT "\n",
        "o\n07\n" ROOT "\n",
        "o\n-7\n" ROOT "\n",
        "o\n\n" ROOT "\n",
        "o\n99999999999999999999\n" ROOT "\n",
        "o\n7\nAAAA\n",
        "o\n7\n47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFV=\n",
        "o\r\n7\r\n" ROOT "\r\n",
        "o\n7\n" ROOT "\n\nno signature\n",
    };
    struct checkpoint c;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_true(checkpoint_parse(slice_of(good[i]), &c, &err));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (checkpoint_parse(slice_of(bad[i]), &c, &err))
            fail_msg("case %zu was accepted", i);
}

/* Skips the test where the public data is absent. */
static json_t *load_vectors(const char *name)
{
    struct buf text = {0};
    public_vectors(name, &text);

    /* Jansson's integers are signed. */
    static const char largest[] = "18446744073709551615";
    for (char *at; (at = strstr(buf_string(&text), largest));)
        memcpy(memset(at, ' ', sizeof largest - 1), (const char[]){'-', '1'}, 2);
    json_t *file = json_loadb(text.data, text.len, 0, NULL);
    buf_free(&text);
    assert_non_null(file);
    return file;
}

static struct slice text_at(const json_t *object, const char *key)
{
    return slice_of(json_string_value(json_object_get(object, key)));
}

static uint64_t number_at(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static bool read_path(const json_t *array, struct path *path)
{
    path->count = json_array_size(array);
    for (size_t i = 0; i < path->count; i++)
        if (!hash_parse(slice_of(json_string_value(json_array_get(array, i))), &path->hashes[i]))
            return false;
    return true;
}

static bool inclusion_holds(const json_t *c)
{
    struct hash root, leaf;
    struct path path;
    return hash_parse(text_at(c, "root"), &root) && hash_parse(text_at(c, "leafHash"), &leaf) &&
           read_path(json_object_get(c, "proof"), &path) &&
           merkle_includes(&root, number_at(c, "treeSize"), &leaf, number_at(c, "leafIdx"), &path);
}

/* Where only their equality matters, the cases have roots of other lengths, for which their hashes stand. */
static struct hash root_at(const json_t *c, const char *key)
{
    struct slice text = text_at(c, key);
    struct hash root;
    return hash_parse(text, &root) ? root : hash_of(text.ptr, text.len);
}

static bool consistency_holds(const json_t *c)
{
    struct hash old_root = root_at(c, "root1"), root = root_at(c, "root2");
    struct path path;
    return read_path(json_object_get(c, "proof"), &path) &&
           merkle_extends(&root, number_at(c, "size2"), &old_root, number_at(c, "size1"), &path);
}

static void run_cases(const char *name, bool (*holds)(const json_t *))
{
    json_t *file = load_vectors(name), *cases = json_object_get(file, "cases");
    assert_true(json_array_size(cases) > 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *c = json_array_get(cases, i);
        if (holds(c) == json_is_true(json_object_get(c, "wantErr")))
            fail_msg("%s", text_at(c, "name").ptr);
    }
    json_decref(file);
}

static void the_published_inclusion_cases_pass(void **state)
{
    (void)state;
    run_cases("rfc6962/inclusion.json", inclusion_holds);
}

static void the_published_consistency_cases_pass(void **state)
{
    (void)state;
    run_cases("rfc6962/consistency.json", consistency_holds);
}

static void sorted_proofs_are_those_of_merkletreejs(void **state)
{
    (void)state;
    json_t *file = load_vectors("sorted-merkle.json"), *trees = json_object_get(file, "trees");
    size_t checked = 0;
    for (size_t t = 0; t < json_array_size(trees); t++) {
        const json_t *tree = json_array_get(trees, t), *proofs = json_object_get(tree, "proofs");
        for (size_t i = 0; i < json_array_size(proofs); i++, checked++) {
            struct path leaves = {0}, path;
            struct ranges plan;
            size_t index;
            assert_true(read_path(json_object_get(tree, "leaves"), &leaves));
            struct hash leaf = leaves.hashes[i];
            assert_true(merkle_sorted_path(leaves.hashes, leaves.count, &leaf, &index, &path));
            merkle_plan_inclusion(index, leaves.count, &plan);
            assert_int_equal(path.count, json_array_size(json_array_get(proofs, i)));
            for (size_t k = 0; k < path.count; k++) {
                const json_t *step = json_array_get(json_array_get(proofs, i), k);
                assert_string_equal(hash_hex(&path.hashes[k]).text, text_at(step, "data").ptr);
                assert_string_equal(merkle_side(plan.items[k], index), text_at(step, "position").ptr);
            }
        }
    }
    assert_true(checked > 0);
    json_decref(file);
}

static void the_note_of_the_specification_verifies(void **state)
{
    (void)state;
    json_t *file = load_vectors("signed-note.json");
    struct verifier key;
    struct note note;
    struct error err;
    assert_true(verifier_parse(text_at(file, "verifier_key"), KEY_LOG, &key, &err));
    assert_true(note_parse(text_at(file, "note"), &note, &err));
    assert_true(slice_equal(note.text, text_at(file, "text")));
    assert_true(is_signed_by(text_at(file, "note"), &key));
    json_decref(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roots_paths_and_consistency_proofs_are_those_that_the_rfc_defines),
        cmocka_unit_test(the_example_of_the_rfc_has_the_proofs_that_it_lists),
        cmocka_unit_test(every_leaf_is_included_at_its_own_index_alone),
        cmocka_unit_test(a_log_extends_each_of_its_beginnings_and_no_other),
        cmocka_unit_test(the_largest_log_has_plans_that_fit),
        cmocka_unit_test(a_frontier_gives_the_root_and_each_completed_subtree),
        cmocka_unit_test(every_sorted_proof_leads_to_the_root_along_the_planned_shape),
        cmocka_unit_test(a_signed_checkpoint_fails_with_any_bit_changed_or_another_key),
        cmocka_unit_test(a_note_for_a_new_origin_and_a_checkpoint_do_not_pass_for_each_other),
        cmocka_unit_test(keys_read_back_and_are_not_taken_for_each_other),
        cmocka_unit_test(a_checkpoint_has_one_spelling),
        cmocka_unit_test(the_published_inclusion_cases_pass),
        cmocka_unit_test(the_published_consistency_cases_pass),
        cmocka_unit_test(sorted_proofs_are_those_of_merkletreejs),
        cmocka_unit_test(the_note_of_the_specification_verifies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
