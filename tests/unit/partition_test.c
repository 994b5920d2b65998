/* tests/unit/partition_test.c: when a partition believes its topic, at moments that real servers cannot be
 * made to hit.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "worker/run/consume/partition.h"

static const struct hash known = {{1}}, other = {{2}};

/* Started at time 0, with 10 as its next offset. */
static struct partition started(int64_t last)
{
    struct partition l = {.from = OFFSET_NONE, .until = INT64_MAX};
    partition_init(&l, &(struct partition_offset){.next = 10, .last = {last, {{1}}}});
    assert_int_equal(partition_start_fetch(&l, 0), 9);
    return l;
}

static void the_first_answer_decides_whether_the_topic_is_the_same(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        int64_t last, offset;
        const struct hash *fingerprint;
        bool compacted;
        enum fetch_action action;
    } cases[] = {
        {"the last message", 9, 9, &known, false, FETCH_DROP},
        {"another message in its place", 9, 9, &other, false, FETCH_REPLACED},
        {"the end in its place", 9, 9, NULL, false, FETCH_REPLACED},
        {"a later message", 9, 10, NULL, false, FETCH_REPLACED},
        {"a later message of a compacted topic", 9, 10, NULL, true, FETCH_TAKE},
        {"still nothing where there was nothing", OFFSET_NONE, 10, NULL, false, FETCH_TAKE},
        {"a message where there was nothing", OFFSET_NONE, 9, &other, false, FETCH_REPLACED},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct partition l = started(cases[i].last);
        enum fetch_action action =
            partition_check_offset(&l, cases[i].offset, cases[i].fingerprint, cases[i].compacted, 1);
        if (action != cases[i].action)
            fail_msg("%s: action %d", cases[i].name, action);
    }
}

static void a_message_after_a_silence_is_rechecked(void **state)
{
    (void)state;
    struct partition l = started(9);
    assert_int_equal(partition_check_offset(&l, 9, &known, false, 0), FETCH_DROP);
    l.at_end = true;
    struct partition later = l;
    assert_int_equal(partition_check_offset(&l, 10, NULL, false, PARTITION_SILENCE_MS), FETCH_TAKE);
    assert_int_equal(partition_check_offset(&later, 10, NULL, false, PARTITION_SILENCE_MS + 1),
                     FETCH_RECHECK);
}

static void a_slow_first_answer_is_believed_where_the_anchor_has_expired(void **state)
{
    (void)state;
    struct partition l = started(9);
    assert_int_equal(partition_check_range(&l, 10, 20), FETCH_REFETCH);
    assert_int_equal(partition_start_fetch(&l, 0), 10);
    l.suspect = true;
    struct partition later = l;
    assert_int_equal(partition_check_offset(&l, 10, NULL, false, PARTITION_FIRST_ANSWER_MS), FETCH_TAKE);
    assert_int_equal(partition_check_offset(&later, 10, NULL, false, PARTITION_FIRST_ANSWER_MS + 1),
                     FETCH_RECHECK);
}

static void one_missing_offset_at_either_end_is_a_gap(void **state)
{
    (void)state;
    struct partition l = started(9);
    assert_int_equal(partition_check_range(&l, 0, 9), FETCH_REPLACED);
    assert_int_equal(partition_check_range(&l, 11, 20), FETCH_EXPIRED);
    assert_int_equal(partition_check_range(&l, 10, 10), FETCH_REFETCH);
}

static void lag_in_time_follows_how_long_an_end_takes_to_be_stored(void **state)
{
    (void)state;
    struct partition p = started(9);
    assert_int_equal(partition_lag_ms(&p, 1000), 0);
    p.end = 20;
    assert_int_equal(partition_lag_ms(&p, 2000), 0);
    p.end = 90;
    assert_int_equal(partition_lag_ms(&p, 5000), 3000);
    p.committed = 20;
    assert_int_equal(partition_lag_ms(&p, 6000), 4000);
    assert_int_equal(partition_lag_ms(&p, 7000), 4000);
    assert_int_equal(partition_lag_ms(&p, 16000), 10000);
    p.committed = 90;
    assert_int_equal(partition_lag_ms(&p, 17000), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_answer_decides_whether_the_topic_is_the_same),
        cmocka_unit_test(a_message_after_a_silence_is_rechecked),
        cmocka_unit_test(a_slow_first_answer_is_believed_where_the_anchor_has_expired),
        cmocka_unit_test(one_missing_offset_at_either_end_is_a_gap),
        cmocka_unit_test(lag_in_time_follows_how_long_an_end_takes_to_be_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
