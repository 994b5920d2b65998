/* tests/fuzz/avro_fuzz.c: a writer schema, a NUL, and a datum, through the plan. */
#include "schema/avro/fields.h"
#include "tests/fuzz/oracle.h"

static void read_datum(const struct plan *plan, struct slice datum, struct arena *arena)
{
    struct raw_event raw_event = {0};
    struct event e;
    struct error err, other;
    struct cursor reading = cursor_over(datum, &err);
    struct cursor skipping = cursor_over(datum, &other), passing = skipping;
    bool read = datum_read_fields(&raw_event, plan, &reading, arena);
    bool skipped = cursor_skip(&skipping, plan->root), passed = cursor_find_end(&passing, plan->root);

    /* Three walks, each more lenient than the last, must agree on where the datum ends. */
    REQUIRE(!read || (skipped && skipping.at == reading.at));
    REQUIRE(!skipped || (passed && passing.at == skipping.at));
    if (read && raw_event_finish(&raw_event, SLICE("key"), &e, &err))
        oracle_accepted(&e);
    else
        oracle_rejected(&err);
    raw_event_free(&raw_event);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, 0, size);
    if (!end)
        return 0;
    SCOPED_ARENA(arena);
    struct error err;
    struct slice all = {(const char *)data, size}, schema = {all.ptr, (size_t)(end - data)};
    const struct plan *plan = plan_compile((struct slices){&schema, 1}, &arena, &err);
    if (plan)
        read_datum(plan, slice_from(all, schema.len + 1), &arena);
    return 0;
}
