/* schema/file/stream.h: a window on bytes that arrive piece by piece. */
#ifndef SCHEMA_FILE_STREAM_H
#define SCHEMA_FILE_STREAM_H

#include <assert.h>

#include "core/base/buf.h"
#include "core/base/error.h"

/* Puts up to `room` bytes at `out` and counts them in *got, which is 0 only at the end. */
typedef bool (*stream_pull)(void *context, char *out, size_t room, size_t *got, struct error *err);

struct stream {
    stream_pull pull;
    void *context;
    void (*release)(void *context); /* May be NULL. */
    struct buf window;
    size_t taken;      /* From the window. */
    uint64_t position; /* All that has been taken. */
    bool ended;
    struct error error; /* Its code is 0 unless a failure ended the stream. Damaged data is a rejection. */
};

/* Leaves a zeroed stream, which may be closed again. */
void stream_close(struct stream *s);

/* What has arrived and is not taken. Valid until the next stream_more or stream_want. */
static inline struct slice stream_view(const struct stream *s)
{
    return slice_from(buf_slice(&s->window), s->taken);
}

static inline void stream_take(struct stream *s, size_t len)
{
    assert(len <= stream_view(s).len);
    s->taken += len;
    s->position += len;
}

/* Adds to the view. False at the end. */
bool stream_more(struct stream *s);
/* The view, once it has at least `len` bytes or the stream has ended. */
struct slice stream_want(struct stream *s, size_t len);
/* The first `len` bytes, or all if there are fewer: the same however they arrived. */
struct slice stream_prefix(struct stream *s, size_t len);
/* Copies and takes up to `room` bytes, as a stream_pull does. */
MUST_CHECK bool stream_read(struct stream *s, char *out, size_t room, size_t *got, struct error *err);

/* False, with its error, if a failure ended the stream. */
MUST_CHECK bool stream_ended_cleanly(const struct stream *s, struct error *err);

/* Text in the iconv encoding that stream_wide_encoding named, as UTF-8. Borrows `inner`, which must not move.
 */
struct stream stream_to_utf8(struct stream *inner, const char *encoding);

/* The form of UTF-16 or UTF-32 that the first eight bytes of JSON text show, or NULL. */
const char *stream_wide_encoding(struct slice start);

#endif
