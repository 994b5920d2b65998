/* schema/otlp/spans.h: the spans of OTLP/JSON export requests (OpenTelemetry's trace.proto and the OTLP
 * specification, "JSON Protobuf Encoding"). It also takes what plain protobuf-to-JSON printers write: ids in
 * base64, enums by name, and names in snake case. */
#ifndef SCHEMA_OTLP_SPANS_H
#define SCHEMA_OTLP_SPANS_H

#include <stdint.h>

#include "core/base/arena.h"
#include "core/base/error.h"
#include "core/base/mem.h"

/* Ids are in lower-case hex, and empty if they were invalid. Attributes are keys and values in turn, a value
 * being a scalar as written, or else compact JSON. */
struct span {
    struct slice trace_id, span_id;
    struct slice parent_id; /* Absent for a root. */
    struct slice name, status, status_message;
    uint64_t start, end;      /* Nanoseconds since 1970. */
    struct slices attributes; /* With those of its events, under "otel.event.<n>.". */
    struct slices links;      /* Trace ids and span ids in turn. */
    const struct slices *resource;
    const char *fault; /* Why it can be no record, or NULL. */
    int64_t line;
    size_t bytes;
    struct slice tenant, session_id; /* Not set here. */
};

/* Zero is empty. */
struct spans {
    VEC(struct span) all;
    struct arena arena;
};

/* Copies a request that starts on `line`, and adds its spans; if it is rejected, none of them. */
MUST_CHECK bool spans_add(struct spans *spans, struct slice request, int64_t line, struct error *err);
void spans_free(struct spans *spans);

#endif
