/* tests/fuzz/otlp_fuzz.c: an OTLP request or file in either encoding, through both mappings. */
#include "schema/otlp/traces.h"
#include "tests/fuzz/oracle.h"

static void map_all(struct slice input, bool protobuf, bool each_span)
{
    SCOPED_ARENA(arena);
    struct traces traces = {.settings.each_span = each_span, .spans.max_bytes = 1 << 20};
    struct raw_event raw = {0};
    struct place at = {.line = 1};
    struct error err;
    if (!(protobuf ? traces_add_protobuf : traces_add_json)(&traces, input, at, &err))
        oracle_rejected(&err);
    size_t count = traces.spans.all.count;
    for (enum step step; (step = traces_take(&traces, 0, &raw, &arena, &at, &err)) != STEP_END; count--) {
        struct event e;
        REQUIRE(at.line >= 1);
        if (step == STEP_FOUND && raw_event_finish(&raw, (struct slice){0}, &e, &err))
            oracle_accepted(&e);
        else
            oracle_rejected(&err);
    }
    REQUIRE(count == 0);
    traces_free(&traces);
    raw_event_free(&raw);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice input = {(const char *)data, size};
    bool protobuf = otlp_is_protobuf(input) || !otlp_is_json(input);
    map_all(input, protobuf, false);
    map_all(input, protobuf, true);
    return 0;
}
