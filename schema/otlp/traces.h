/* schema/otlp/traces.h: spans as records, by the mapping in docs/inputs.md. */
#ifndef SCHEMA_OTLP_TRACES_H
#define SCHEMA_OTLP_TRACES_H

#include "schema/event/raw_event.h"
#include "schema/event/read_step.h"
#include "schema/otlp/spans.h"

/* Zero is empty. A span rests on its children, so all of them are added to `spans` before any is taken. */
struct traces {
    struct spans spans;
    struct span **by_parent; /* By trace, parent and order. NULL until the first is taken. */
    size_t next;
};

/* Fills the raw event from the next span, in order of their ends. `session` stands in for the trace's id.
 * After the last one it returns STEP_END, and the traces are empty again. */
enum step traces_next(struct traces *t, struct slice session, struct raw_event *d, struct arena *arena,
                      int64_t *line, struct error *err);
void traces_free(struct traces *t);

#endif
