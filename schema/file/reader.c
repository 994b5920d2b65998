#include "schema/file/reader.h"

#include "schema/file/container.h"
#include "schema/file/split.h"
#include "schema/json/fields.h"
#include "schema/otlp/traces.h"

enum {
    MAGIC_MAX = 4,
};

struct reader {
    struct raw_event *raw_event;
    struct slice session;
    struct arena arena;
    struct stream raw, unzipped, recoded;
    const char *refusal; /* What the file is, if it is of a form that is not read. */
    bool done;
    struct unpack_budget budget;
    struct container *container;
    struct splitter splitter;

    /* Spans are gathered up to the next event or the end, which is then held back until they are given out.
     */
    struct traces traces;
    bool holding;
    struct slice held; /* Absent for the end. */
    int64_t held_line;
};

static const char *unsupported_format(struct slice start)
{
#define MAGIC(bytes)                                                                                         \
    {                                                                                                        \
        bytes, sizeof(bytes) - 1                                                                             \
    }
    static const struct {
        struct slice magic;
        const char *what;
    } forms[] = {
        {MAGIC("PK\x03\x04"), "a zip archive or a spreadsheet; unpack it, or export it as JSON"},
        {MAGIC("\x28\xb5\x2f\xfd"), "compressed with zstd; pipe it through zstdcat"},
        {MAGIC("\xfd"
               "7zX"),
         "compressed with xz; pipe it through xzcat"},
        {MAGIC("BZh"), "compressed with bzip2; pipe it through bzcat"},
        {MAGIC("\x1f\x8b"), "compressed with gzip twice; pipe it through zcat"},
        {MAGIC("PAR1"), "Parquet; export it as JSON or Avro"},
        {MAGIC("\xc3\x01"), "one Avro message and no container file; produce it to the topic as it is"},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (slice_starts(start, forms[i].magic))
            return forms[i].what;
    return NULL;
}

struct reader *reader_new(stream_pull pull, void *context, struct raw_event *raw_event, struct slice session)
{
    struct reader *r = mem_new(1, sizeof *r);
    r->raw_event = raw_event;
    r->session = session;
    r->raw = (struct stream){.pull = pull, .context = context};
    struct stream *in = &r->raw;
    r->budget.file = in;
    if (unpack_detect(stream_want(in, MAGIC_MAX))) {
        r->unzipped = unpack_stream(in, unpack_detect(stream_view(in)), &r->budget);
        in = &r->unzipped;
    }
    struct slice start = stream_want(in, MAGIC_MAX);
    r->refusal = unsupported_format(start);
    if (slice_starts(start, CONTAINER_MAGIC)) {
        r->container = container_new(in, &r->budget);
    } else if (stream_wide_encoding(start)) {
        r->recoded = stream_to_utf8(in, stream_wide_encoding(start));
        in = &r->recoded;
    }
    r->splitter.in = in;
    return r;
}

void reader_free(struct reader *r)
{
    if (!r)
        return;
    container_free(r->container);
    traces_free(&r->traces);
    stream_close(&r->recoded);
    stream_close(&r->unzipped);
    stream_close(&r->raw);
    arena_free(&r->arena);
    free(r);
}

static enum step next_json(struct reader *r, int64_t *line, struct error *err)
{
    while (!r->holding) {
        struct slice object = {0};
        enum step step = split_next(&r->splitter, &object, line, err);
        if (step == STEP_REJECTED || step == STEP_LOST)
            return step;
        r->holding = step == STEP_END || !split_is_trace(object);
        r->held = object;
        r->held_line = *line;
        if (!r->holding && !spans_add(&r->traces.spans, object, *line, err))
            return STEP_LOST;
    }
    if (r->traces.spans.all.count > 0) {
        enum step step = traces_next(&r->traces, r->session, r->raw_event, &r->arena, line, err);
        if (step != STEP_END)
            return step;
    }
    r->holding = false;
    *line = r->held_line;
    if (!r->held.ptr)
        return STEP_END;
    return json_read_fields(r->raw_event, r->held, &r->arena, err) ? STEP_FOUND : STEP_REJECTED;
}

enum step reader_next(struct reader *r, struct event *e, int64_t *line, struct error *err)
{
    if (r->done)
        return STEP_END;
    if (r->refusal) {
        r->done = true;
        *line = 1;
        error_reject(err, REJECT_MALFORMED, "the file is %s", r->refusal);
        return STEP_LOST;
    }
    arena_reset(&r->arena);
    enum step step = r->container ? container_next(r->container, r->raw_event, &r->arena, line, err)
                                  : next_json(r, line, err);
    if (step != STEP_FOUND)
        return step;
    bool ok = raw_event_finish(r->raw_event, r->session, e, err);
    raw_event_warn_unknown(r->raw_event);
    return ok ? step : STEP_REJECTED;
}
