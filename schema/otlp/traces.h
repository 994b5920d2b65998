/* schema/otlp/traces.h: the spans of all of a command's files, gathered into traces and given out as records
 * (docs/traces.md). */
#ifndef SCHEMA_OTLP_TRACES_H
#define SCHEMA_OTLP_TRACES_H

#include "schema/event/raw_event.h"
#include "schema/otlp/json.h"
#include "schema/otlp/protobuf.h"

struct trace_settings {
    struct slice session; /* Stands in for the trace's id as the session. May be absent. */
    bool each_span, by_conversation;
    bool warn_absent_parents;
    void (*warn)(const char *message); /* May be NULL. */
};

/* Zero, with settings, is empty. */
struct traces {
    struct trace_settings settings;
    struct spans spans;
    struct span_node **order; /* Of whole traces. NULL until the first span is taken. */
    size_t taken;
};

/* Each copies what it keeps. Once a span has been taken, all must be taken before more are added. */
MUST_CHECK bool traces_add_json(struct traces *t, struct slice object, struct place at, struct error *err);
MUST_CHECK bool traces_add_protobuf(struct traces *t, struct slice file, struct place at, struct error *err);
bool traces_pending(const struct traces *t);

/* Fills the raw event from the next span, in order of their ends. A whole trace stands where its first span
 * did: this returns STEP_END once only traces of groups after `group` are left. The first call takes
 * O(n log n). */
enum step traces_take(struct traces *t, size_t group, struct raw_event *raw, struct arena *arena,
                      struct place *at, struct error *err);
void traces_free(struct traces *t);

#endif
