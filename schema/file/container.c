#include "schema/file/container.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "schema/avro/fields.h"

#define MALFORMED(err, ...) error_reject(err, REJECT_MALFORMED, __VA_ARGS__)

enum {
    SYNC_SIZE = 16,
    MAX_HELD = 3 * EVENT_MAX_BYTES, /* The longest record that can be skipped. */
};

struct container {
    struct stream *in;
    struct unpack_budget *budget;
    bool done;
    struct arena arena;
    const struct plan *plan; /* NULL until the header is read. */
    enum compression compression;
    char sync[SYNC_SIZE];

    struct stream packed, unpacked;
    struct stream *block; /* Whichever of those two has the records, or NULL between blocks. */
    uint64_t bytes_left;  /* Of the block, still in `in`. */
    int64_t records_left, records_read;
};

struct container *container_new(struct stream *in, struct unpack_budget *budget)
{
    struct container *c = mem_new(1, sizeof *c);
    c->in = in;
    c->budget = budget;
    return c;
}

void container_free(struct container *c)
{
    if (!c)
        return;
    stream_close(&c->unpacked);
    stream_close(&c->packed);
    arena_free(&c->arena);
    free(c);
}

static bool cut_short(const struct container *c, struct error *err)
{
    return stream_ended_cleanly(c->in, err) && MALFORMED(err, "the Avro container file is cut short");
}

/* Reads the header as far as the view goes. */
static bool parse_header(struct cursor *at, struct slice *schema, struct slice *codec, struct slice *sync)
{
    struct blocks blocks = {0};
    struct slice key, value;
    bool more;
    at->at += CONTAINER_MAGIC.len;
    while (cursor_next(at, &blocks, &more)) {
        if (!more)
            return cursor_fixed(at, SYNC_SIZE, sync);
        if (!cursor_bytes(at, &key) || !cursor_bytes(at, &value))
            break;
        if (slice_equal(key, SLICE("avro.schema")))
            *schema = value;
        else if (slice_equal(key, SLICE("avro.codec")))
            *codec = value;
    }
    return false;
}

static bool find_codec(struct slice name, enum compression *compression)
{
    static const char *const names[] = {
        [COMPRESSION_NONE] = "null",   [COMPRESSION_DEFLATE] = "deflate", [COMPRESSION_SNAPPY] = "snappy",
        [COMPRESSION_BZIP2] = "bzip2", [COMPRESSION_XZ] = "xz",           [COMPRESSION_ZSTD] = "zstandard"};
    for (*compression = 0; *compression < COUNT_OF(names); ++*compression)
        if (slice_equal(name, slice_of(names[*compression])))
            return true;
    return false;
}

static bool read_header(struct container *c, struct error *err)
{
    struct slice schema, codec, sync;
    struct cursor at;
    for (size_t want = 1;; want = 2 * stream_view(c->in).len) {
        schema = codec = (struct slice){0};
        at = cursor_over(stream_want(c->in, want), err);
        if (parse_header(&at, &schema, &codec, &sync))
            break;
        if (c->in->ended || want > EVENT_MAX_BYTES)
            return c->in->error.code ? cut_short(c, err) : error_prefix(err, "the container file's header");
    }
    memcpy(c->sync, sync.ptr, SYNC_SIZE);
    stream_take(c->in, (size_t)(at.at - at.start));
    if (codec.len && !find_codec(codec, &c->compression))
        return MALFORMED(err, "the container file has the codec %s, which is not in Avro's specification",
                         text_quote(codec).text);
    c->plan = plan_compile((struct slices){&schema, 1}, &c->arena, err);
    if (!c->plan)
        return MALFORMED(err, "the container file's schema is invalid: %s", err->message);
    const struct plan_type *root = c->plan->root;
    return (root->kind == PLAN_UNION || (root->kind == PLAN_RECORD && !root->zero_size)) ||
           MALFORMED(err, "the container file's schema is no record that could hold an event");
}

static bool pull_packed(void *context, char *out, size_t room, size_t *got, struct error *err)
{
    struct container *c = context;
    if (c->bytes_left == 0)
        return true;
    if (!stream_read(c->in, out, c->bytes_left < room ? (size_t)c->bytes_left : room, got, err))
        return false;
    c->bytes_left -= *got;
    return *got > 0 || cut_short(c, err);
}

static bool open_block(struct container *c, struct error *err)
{
    struct cursor at = cursor_over(stream_want(c->in, (size_t)2 * CURSOR_MAX_VARINT), err);
    int64_t count, size;
    if (!cursor_long(&at, &count) || !cursor_long(&at, &size))
        return cut_short(c, err);
    if (count < 0 || size < 0 || count > INT64_MAX - 1 - c->records_read)
        return MALFORMED(err, "a block claims %" PRId64 " records in %" PRId64 " bytes", count, size);
    stream_take(c->in, (size_t)(at.at - at.start));
    c->records_left = count;
    c->bytes_left = (uint64_t)size;
    c->packed = (struct stream){.pull = pull_packed, .context = c};
    c->block = c->compression == COMPRESSION_NONE ? &c->packed : &c->unpacked;
    if (c->compression != COMPRESSION_NONE)
        c->unpacked = unpack_stream(&c->packed, c->compression, c->budget);
    return true;
}

static bool close_block(struct container *c, struct error *err)
{
    do
        stream_take(&c->packed, stream_view(&c->packed).len);
    while (stream_more(&c->packed));
    stream_close(&c->unpacked);
    stream_close(&c->packed);
    c->block = NULL;
    struct slice sync = stream_want(c->in, SYNC_SIZE);
    if (c->bytes_left > 0 || sync.len < SYNC_SIZE)
        return cut_short(c, err);
    if (memcmp(sync.ptr, c->sync, SYNC_SIZE) != 0)
        return MALFORMED(err, "a block does not end with the file's sync marker, so the file is damaged");
    stream_take(c->in, SYNC_SIZE);
    return true;
}

/* Gives up the rest of the block, for the reason in *err. The next one may be sound. */
static enum step skip_block(struct container *c, struct error *err)
{
    int64_t after = c->records_left;
    struct error close_error;
    c->records_read += after;
    c->records_left = 0;
    if (c->budget->exceeded) {
        c->done = true;
        *err = c->block->error.code ? c->block->error : c->in->error;
    } else if (!close_block(c, &close_error)) {
        c->done = true;
        *err = close_error;
    } else if (after > 0) {
        error_reject(err, err->reject, "%s; the rest of its block, %" PRId64 " more, cannot be read",
                     err->message, after);
    } else {
        return STEP_REJECTED;
    }
    return STEP_LOST;
}

/* Finds the end of a record that broke a limit, so that those after it are not lost. */
static bool skip_record(struct container *c)
{
    struct error ignored;
    struct cursor at = cursor_over(stream_view(c->block), &ignored);
    if (!cursor_find_end(&at, c->plan->root)) {
        if (c->block->ended)
            return false;
        at = cursor_over(stream_want(c->block, MAX_HELD), &ignored);
        if (!cursor_find_end(&at, c->plan->root))
            return false;
    }
    stream_take(c->block, (size_t)(at.at - at.start));
    return true;
}

static enum step read_record(struct container *c, struct raw_event *raw, struct arena *arena,
                             struct error *err)
{
    struct slice view = stream_want(c->block, EVENT_MAX_BYTES + 1);
    bool clipped = view.len > EVENT_MAX_BYTES;
    struct cursor at = cursor_over((struct slice){view.ptr, clipped ? EVENT_MAX_BYTES : view.len}, err);
    c->records_left--;
    c->records_read++;
    if (datum_read_fields(raw, c->plan, &at, arena)) {
        stream_take(c->block, (size_t)(at.at - at.start));
        return STEP_FOUND;
    }
    if (clipped && at.truncated)
        error_reject(err, REJECT_TOO_LARGE, "the event has more than %d bytes", EVENT_MAX_BYTES);
    else if (at.truncated && c->block->error.code)
        *err = c->block->error;
    return skip_record(c) ? STEP_REJECTED : skip_block(c, err);
}

/* Moves on to a block that has records left. STEP_FOUND if there is one. */
static enum step find_block(struct container *c, struct error *err)
{
    while (!c->block || c->records_left == 0) {
        if (c->block && (stream_want(c->block, 1).len > 0 || c->block->error.code)) {
            if (c->block->error.code)
                *err = c->block->error;
            else
                MALFORMED(err, "a block has bytes after its last record");
            skip_block(c, err);
            return STEP_LOST;
        }
        c->done = true;
        if ((!c->plan && !read_header(c, err)) || (c->block && !close_block(c, err)))
            return STEP_LOST;
        if (stream_want(c->in, 1).len == 0 && !c->in->error.code)
            return STEP_END;
        if (!open_block(c, err))
            return STEP_LOST;
        c->done = false;
    }
    return STEP_FOUND;
}

enum step container_next(struct container *c, struct raw_event *raw, struct arena *arena, int64_t *number,
                         struct error *err)
{
    if (c->done)
        return STEP_END;
    *number = c->records_read + 1;
    enum step step = find_block(c, err);
    return step == STEP_FOUND ? read_record(c, raw, arena, err) : step;
}
