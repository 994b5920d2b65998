/* schema/file/split.h: cuts a stream of JSON text into its objects, without parsing them (docs/sending.md).
 */
#ifndef SCHEMA_FILE_SPLIT_H
#define SCHEMA_FILE_SPLIT_H

#include "schema/event/read_step.h"
#include "schema/file/stream.h"

enum {
    SPLIT_MAX_TRACE_BYTES = 1024 * 1024 * 1024,
};

/* Zero, with a stream, is the start. */
struct splitter {
    struct stream *in;
    enum {
        SPLIT_START,     /* Nothing but titles so far. */
        SPLIT_UNDECIDED, /* No whole object so far. */
        SPLIT_LINES,
        SPLIT_VALUES,
        SPLIT_DONE,
    } form;
    bool in_array;
    int64_t lines_read;
};

/* True if the object's first name is that of an OTLP export request, which may be larger than an event. */
bool split_is_trace(struct slice object);

/* Finds the next object, which is valid until the next call, and the line that it starts on. It holds no more
 * than the limit of one object in memory. */
enum step split_next(struct splitter *s, struct slice *object, int64_t *line, struct error *err);

#endif
