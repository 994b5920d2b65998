/* tests/unit/batch_test.c: the size of batches, on which the manual's bound on memory rests. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "worker/run/shared/batch.h"

static size_t batch_mib(size_t cache_mib, int64_t round_trip_ms)
{
    return batch_bytes(cache_mib << 20, round_trip_ms * 1000) >> 20;
}

static void a_large_cache_gets_a_sixteenth_up_to_a_limit(void **state)
{
    (void)state;
    assert_int_equal(batch_mib(1, 0), 32);
    assert_int_equal(batch_mib(512, 0), 32);
    assert_int_equal(batch_mib(1024, 0), 64);
    assert_int_equal(batch_mib(1 << 20, 0), 256);
}

static void a_distant_database_gets_up_to_three_times_as_much(void **state)
{
    (void)state;
    assert_int_equal(batch_mib(256, 9), 32);
    assert_int_equal(batch_mib(256, 10), 64);
    assert_int_equal(batch_mib(256, 60000), 96);
    assert_int_equal(batch_mib(4096, 20), 256);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_cache_gets_a_sixteenth_up_to_a_limit),
        cmocka_unit_test(a_distant_database_gets_up_to_three_times_as_much),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
