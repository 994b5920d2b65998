/* schema/otlp/mapping.h: a span as a record, by the two mappings of docs/traces.md. */
#ifndef SCHEMA_OTLP_MAPPING_H
#define SCHEMA_OTLP_MAPPING_H

#include "schema/event/raw_event.h"
#include "schema/otlp/spans.h"

/* For the mapping that needs only the span itself. */
struct span_options {
    bool by_conversation;
    struct slice session; /* Stands in for the trace's id as the session. May be absent. */
    struct slice tenant;  /* Overrides the span's own. May be absent. */
};

/* What the rest of its trace says of a span. */
struct span_context {
    struct slice session, tenant; /* The tenant may be absent. */
    bool decision;
    struct slices refs; /* These go before its own. */
};

/* Each fills a raw event that was begun, for raw_event_finish, or rejects the span. The span is one of
 * `spans`, and the raw event borrows from both. */
MUST_CHECK bool span_map_alone(struct spans *spans, const struct span *span,
                               const struct span_options *options, struct raw_event *raw, struct error *err);
MUST_CHECK bool span_map_in_trace(struct spans *spans, const struct span *span,
                                  const struct span_context *context, struct raw_event *raw,
                                  struct error *err);

/* Sets the session and tenant that the span would give its whole trace. Either may be absent. Like the two
 * above, it warns through the raw event of unknown loopseal.* attributes. */
struct span_context span_names(struct spans *spans, const struct span *span, struct raw_event *raw);

#endif
