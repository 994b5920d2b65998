/* The small parts that all else stands on: tables, arenas, instants and errors. */
#include <stdio.h>
#include <time.h>

#include "core/base/hash_table.h"
#include "core/base/instant.h"
#include "core/base/text.h"
#include "tests/unit/support/draw.h"
#include "tests/unit/support/trial.h"

static size_t times_in_table(const struct table *t, uint64_t hash, uint32_t wanted)
{
    size_t times = 0;
    uint32_t item;
    for (struct table_probe p = table_probe(t, hash); table_next(&p, &item);)
        times += item == wanted;
    return times;
}

/* The hashes collide, and their runs wrap round the end of the slots. */
static void a_table_holds_what_was_added_and_not_removed(void **state)
{
    (void)state;
    enum {
        ITEMS = 60
    };
    bool present[ITEMS] = {false};
    struct table t = {0};
    for (uint64_t round = 0, seed = 1; round < 5000; round++) {
        uint32_t item = draw_below(&seed, ITEMS);
        (present[item] ? table_remove : table_add)(&t, item % 11 - 5, item);
        present[item] = !present[item];
        for (uint32_t i = 0; i < ITEMS; i++)
            assert_int_equal(times_in_table(&t, i % 11 - 5, i), present[i]);
    }
    table_clear(&t);
    for (uint32_t i = 0; i < ITEMS; i++)
        assert_int_equal(times_in_table(&t, i % 11 - 5, i), 0);
    table_free(&t);
}

static void a_table_hash_depends_on_the_seed_the_length_and_every_byte(void **state)
{
    (void)state;
    char key[24] = {0};
    for (size_t len = 1; len <= sizeof key; len++) {
        uint64_t hash = table_hash(1, (struct slice){key, len});
        assert_true(hash != table_hash(2, (struct slice){key, len}));
        assert_true(hash != table_hash(1, (struct slice){key, len - 1}));
        for (size_t at = 0; at < len; at++) {
            key[at] = 1;
            assert_true(hash != table_hash(1, (struct slice){key, len}));
            key[at] = 0;
        }
    }
}

static void arena_allocations_are_aligned_and_keep_their_bytes(void **state)
{
    (void)state;
    enum {
        COUNT = 250
    };
    SCOPED_ARENA(arena);
    for (uint64_t round = 0, seed = 1; round < 4; round++) {
        struct slice made[COUNT];
        for (int i = 0; i < COUNT; i++) {
            size_t size = draw_below(&seed, i % 50 ? 3000 : 600000);
            made[i] = (struct slice){memset(arena_alloc(&arena, size, 1), i, size), size};
            assert_int_equal((uintptr_t)made[i].ptr % 8, 0);
        }
        for (int i = 0; i < COUNT; i++)
            if (made[i].len)
                assert_true(made[i].ptr[0] == (char)i && made[i].ptr[made[i].len - 1] == (char)i);
        arena_reset(&arena);
        assert_int_equal(arena.size, 0);
    }
    assert_null(arena_copy(&arena, (struct slice){0}).ptr);
    assert_non_null(arena_copy(&arena, SLICE("")).ptr);
}

static void instants_agree_with_the_c_library_and_read_back(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 100000; round++) {
        int64_t instant = round < 2 ? (int64_t)round * INSTANT_MAX : (int64_t)(draw(&seed) % INSTANT_MAX);
        time_t seconds = instant / 1000;
        struct tm parts;
        char expected[40];
        size_t len = strftime(expected, sizeof expected, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
        snprintf(expected + len, sizeof expected - len, ".%03dZ", (int)(instant % 1000));
        assert_string_equal(instant_text(instant).text, expected);
        int64_t read;
        assert_true(instant_parse(slice_of(expected), &read) && read == instant);
    }
}

static void instants_are_read_in_their_short_forms_and_zones(void **state)
{
    (void)state;
    static const char *const same[] = {
        "2024-02-29",          "2024-02-29 00:00",      "2024-02-29T05:30+05:30",
        "2024-02-28T23:00-01", "2024-02-29T01:00+0100", "2024-02-29T00:00:00.0009Z"};
    static const char *const bad[] = {"",           "2023-02-29",       "2024-13-01",  "2024-00-10",
                                      "1969-12-31", "2024-01-01T24:00", "2024-01-01T", "2024-01-01T00:00Zx",
                                      "2024-1-1",   "0000-01-01",       "2100-02-29",  "9999-12-31T23:59-01"};
    int64_t instant;
    for (size_t i = 0; i < COUNT_OF(same); i++)
        if (!instant_parse(slice_of(same[i]), &instant) || instant != INT64_C(1709164800000))
            fail_msg("%s was misread", same[i]);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (instant_parse(slice_of(bad[i]), &instant))
            fail_msg("%s was accepted", bad[i]);
}

static void an_error_is_one_line_of_utf8_and_a_prefix_keeps_its_codes(void **state)
{
    (void)state;
    struct error err;
    assert_false(error_reject(&err, REJECT_TOO_LARGE, " two\r\n\tlines %s\n", "\xff"));
    assert_false(error_prefix(&err, "line %d", 7));
    assert_string_equal(err.message, "line 7: two lines ?");
    assert_int_equal(err.code, ERROR_INPUT);
    assert_string_equal(reject_name(err.reject), "ERR_TOO_LARGE");

    SCOPED_BUF(text);
    for (int i = 0; i < 1000; i++)
        buf_text(&text, "é");
    assert_false(error_set(&err, ERROR_RETRY, "%s", buf_string(&text)));
    assert_true(text_is_utf8(slice_of(err.message)));
    assert_int_equal(err.reject, REJECT_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_holds_what_was_added_and_not_removed),
        cmocka_unit_test(a_table_hash_depends_on_the_seed_the_length_and_every_byte),
        cmocka_unit_test(arena_allocations_are_aligned_and_keep_their_bytes),
        cmocka_unit_test(instants_agree_with_the_c_library_and_read_back),
        cmocka_unit_test(instants_are_read_in_their_short_forms_and_zones),
        cmocka_unit_test(an_error_is_one_line_of_utf8_and_a_prefix_keeps_its_codes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
