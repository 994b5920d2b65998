#include "schema/file/stream.h"

#define ZLIB_CONST
#include <zlib.h>

#include "core/base/text.h"

enum {
    CHUNK = 64 * 1024,
};

void stream_close(struct stream *s)
{
    if (s->release)
        s->release(s->context);
    buf_free(&s->window);
    *s = (struct stream){0};
}

bool stream_more(struct stream *s)
{
    if (s->ended)
        return false;
    /* Moving no more than was taken keeps the cost linear. */
    struct slice view = stream_view(s);
    if (s->taken > 0 && s->taken >= view.len / 4) {
        memmove(s->window.data, view.ptr, view.len);
        s->window.len = view.len;
        s->taken = 0;
    }
    size_t got = 0;
    struct error err;
    if (!s->pull(s->context, buf_reserve(&s->window, CHUNK), CHUNK, &got, &err))
        s->error = err;
    s->window.len += got;
    s->ended = got == 0 || s->error.code;
    return got > 0;
}

struct slice stream_want(struct stream *s, size_t len)
{
    while (stream_view(s).len < len && stream_more(s))
        continue;
    return stream_view(s);
}

/* What a layer returns when `inner` has nothing left. */
static bool pass_end(const struct stream *inner, struct error *err)
{
    if (inner->error.code)
        *err = inner->error;
    return !inner->error.code;
}

bool stream_read(struct stream *s, char *out, size_t room, size_t *got, struct error *err)
{
    struct slice view = stream_want(s, 1);
    *got = view.len < room ? view.len : room;
    memcpy(out, view.ptr, *got);
    stream_take(s, *got);
    return view.len > 0 || pass_end(s, err);
}

struct inflater {
    struct stream *inner;
    z_stream z;
    bool gzip, finished;
};

/* After a gzip member comes another, or the zeros that tapes and some tools pad with. */
static bool has_next_member(struct inflater *f)
{
    struct slice in;
    while ((in = stream_want(f->inner, 1)).len > 0 && in.ptr[0] == 0)
        stream_take(f->inner, 1);
    return in.len > 0 && inflateReset(&f->z) == Z_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): zlib writes to `out`. */
static bool pull_inflated(void *context, char *out, size_t room, size_t *got, struct error *err)
{
    struct inflater *f = context;
    const char *format = f->gzip ? "gzip" : "deflate";
    f->z.next_out = (Bytef *)out;
    f->z.avail_out = (uInt)room;
    while (*got == 0) {
        if (f->finished && !(f->gzip && has_next_member(f)))
            return pass_end(f->inner, err);
        struct slice in = stream_want(f->inner, 1);
        f->z.next_in = (const Bytef *)in.ptr;
        f->z.avail_in = (uInt)in.len;
        int code = inflate(&f->z, Z_NO_FLUSH);
        stream_take(f->inner, in.len - f->z.avail_in);
        *got = room - f->z.avail_out;
        f->finished = code == Z_STREAM_END;
        if (code == Z_BUF_ERROR)
            return pass_end(f->inner, err) &&
                   error_reject(err, REJECT_MALFORMED, "the %s data is cut short", format);
        if (code != Z_OK && code != Z_STREAM_END)
            return error_reject(err, REJECT_MALFORMED, "the %s data is damaged: %s", format,
                                f->z.msg ? f->z.msg : zError(code));
    }
    return true;
}

static void release_inflater(void *context)
{
    struct inflater *f = context;
    inflateEnd(&f->z);
    free(f);
}

static struct stream new_inflater(struct stream *inner, bool gzip)
{
    struct inflater *f = mem_new(1, sizeof *f);
    f->inner = inner;
    f->gzip = gzip;
    if (inflateInit2(&f->z, gzip ? MAX_WBITS + 16 : -MAX_WBITS) != Z_OK)
        abort(); /* No memory. */
    return (struct stream){.pull = pull_inflated, .context = f, .release = release_inflater};
}

struct stream stream_gunzip(struct stream *inner)
{
    return new_inflater(inner, true);
}

struct stream stream_inflate(struct stream *inner)
{
    return new_inflater(inner, false);
}

static uint32_t utf16_unit(const char *at, bool big_endian)
{
    return (uint32_t)(unsigned char)at[!big_endian] << 8 | (unsigned char)at[big_endian];
}

/* A lone surrogate comes out as bytes that are no UTF-8, which costs only the event that holds it. */
static bool pull_utf16(struct stream *inner, bool big_endian, char *out, size_t room, size_t *got,
                       struct error *err)
{
    struct slice in = stream_want(inner, 2);
    if (in.len < 2)
        return pass_end(inner, err) &&
               (in.len == 0 ||
                error_reject(err, REJECT_MALFORMED, "the UTF-16 text ends inside a character"));
    for (; in.len >= 2 && room - *got >= 4; in = stream_view(inner)) {
        uint32_t point = utf16_unit(in.ptr, big_endian);
        if ((point & 0xfc00) == 0xd800) {
            in = stream_want(inner, 4);
            uint32_t low = in.len >= 4 ? utf16_unit(in.ptr + 2, big_endian) : 0;
            if ((low & 0xfc00) == 0xdc00)
                point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
        }
        stream_take(inner, point > 0xffff ? 4 : 2);
        *got += text_encode(point, out + *got);
    }
    return true;
}

static bool pull_utf16be(void *context, char *out, size_t room, size_t *got, struct error *err)
{
    return pull_utf16(context, true, out, room, got, err);
}

static bool pull_utf16le(void *context, char *out, size_t room, size_t *got, struct error *err)
{
    return pull_utf16(context, false, out, room, got, err);
}

struct stream stream_from_utf16(struct stream *inner, bool big_endian)
{
    return (struct stream){.pull = big_endian ? pull_utf16be : pull_utf16le, .context = inner};
}
