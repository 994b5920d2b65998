/* tests/unit/partition_test.c: when a lane believes its topic, at moments that real servers cannot be made to
 * hit.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "worker/run/consume/partition.h"

static const struct hash known = {{1}}, other = {{2}};

/* Started at time 0, with 10 as its next offset. */
static struct lane started(int64_t anchor)
{
    struct lane l = {.from = OFFSET_NONE, .until = INT64_MAX};
    lane_place(&l, &(struct partition_offset){.next = 10, .anchor = {anchor, {{1}}}});
    assert_int_equal(lane_start(&l, 0), 9);
    return l;
}

static void the_first_answer_decides_whether_the_topic_is_the_same(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        int64_t anchor, offset;
        const struct hash *fingerprint;
        bool compacted;
        enum verdict verdict;
    } cases[] = {
        {"the anchor", 9, 9, &known, false, VERDICT_DROP},
        {"another message in its place", 9, 9, &other, false, VERDICT_REPLACED},
        {"the end in its place", 9, 9, NULL, false, VERDICT_REPLACED},
        {"a later message", 9, 10, NULL, false, VERDICT_REPLACED},
        {"a later message of a compacted topic", 9, 10, NULL, true, VERDICT_TAKE},
        {"still nothing where there was nothing", OFFSET_NONE, 10, NULL, false, VERDICT_TAKE},
        {"a message where there was nothing", OFFSET_NONE, 9, &other, false, VERDICT_REPLACED},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct lane l = started(cases[i].anchor);
        enum verdict verdict = lane_judge(&l, cases[i].offset, cases[i].fingerprint, cases[i].compacted, 1);
        if (verdict != cases[i].verdict)
            fail_msg("%s: verdict %d", cases[i].name, verdict);
    }
}

static void a_message_after_a_silence_is_rechecked(void **state)
{
    (void)state;
    struct lane l = started(9);
    assert_int_equal(lane_judge(&l, 9, &known, false, 0), VERDICT_DROP);
    l.at_end = true;
    struct lane later = l;
    assert_int_equal(lane_judge(&l, 10, NULL, false, LANE_SILENCE_MS), VERDICT_TAKE);
    assert_int_equal(lane_judge(&later, 10, NULL, false, LANE_SILENCE_MS + 1), VERDICT_RECHECK);
}

static void a_slow_first_answer_is_believed_where_the_anchor_has_expired(void **state)
{
    (void)state;
    struct lane l = started(9);
    assert_int_equal(lane_judge_range(&l, 10, 20), VERDICT_REFETCH);
    assert_int_equal(lane_start(&l, 0), 10);
    l.suspect = true;
    struct lane later = l;
    assert_int_equal(lane_judge(&l, 10, NULL, false, LANE_FIRST_ANSWER_MS), VERDICT_TAKE);
    assert_int_equal(lane_judge(&later, 10, NULL, false, LANE_FIRST_ANSWER_MS + 1), VERDICT_RECHECK);
}

static void one_missing_offset_at_either_end_is_a_gap(void **state)
{
    (void)state;
    struct lane l = started(9);
    assert_int_equal(lane_judge_range(&l, 0, 9), VERDICT_REPLACED);
    assert_int_equal(lane_judge_range(&l, 11, 20), VERDICT_EXPIRED);
    assert_int_equal(lane_judge_range(&l, 10, 10), VERDICT_REFETCH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_answer_decides_whether_the_topic_is_the_same),
        cmocka_unit_test(a_message_after_a_silence_is_rechecked),
        cmocka_unit_test(a_slow_first_answer_is_believed_where_the_anchor_has_expired),
        cmocka_unit_test(one_missing_offset_at_either_end_is_a_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
