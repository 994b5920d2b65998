#include "schema/file/stream.h"

#include <errno.h>
#include <iconv.h>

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

struct slice stream_prefix(struct stream *s, size_t len)
{
    struct slice view = stream_want(s, len);
    return (struct slice){view.ptr, view.len < len ? view.len : len};
}

bool stream_ended_cleanly(const struct stream *s, struct error *err)
{
    if (s->error.code)
        *err = s->error;
    return !s->error.code;
}

bool stream_read(struct stream *s, char *out, size_t room, size_t *got, struct error *err)
{
    struct slice view = stream_want(s, 1);
    *got = view.len < room ? view.len : room;
    memcpy(out, view.ptr, *got);
    stream_take(s, *got);
    return view.len > 0 || stream_ended_cleanly(s, err);
}

const char *stream_wide_encoding(struct slice start)
{
    if (start.len < 4)
        return NULL;
    /* JSON starts with a BOM or with ASCII, which shows in the bytes that are zero (RFC 4627, section 3). */
    int zeros = !start.ptr[0] << 3 | !start.ptr[1] << 2 | !start.ptr[2] << 1 | !start.ptr[3];
    if (zeros == 0x7 || slice_starts(start, SLICE("\xff\xfe\0\0")))
        return "UTF-32LE";
    if (slice_starts(start, SLICE("\0\0\xfe\xff")) ||
        (zeros == 0xe && slice_starts(slice_from(start, 4), SLICE("\0\0\0"))))
        return "UTF-32BE";
    if (zeros == 0x5 || slice_starts(start, SLICE("\xff\xfe")))
        return "UTF-16LE";
    return zeros == 0xa || slice_starts(start, SLICE("\xfe\xff")) ? "UTF-16BE" : NULL;
}

struct recoder {
    struct stream *inner;
    iconv_t iconv;
    size_t unit_size;
};

static bool pull_recoded(void *context, char *out, size_t room, size_t *got, struct error *err)
{
    struct recoder *r = context;
    struct slice in = stream_want(r->inner, 4);
    if (in.len < r->unit_size)
        return stream_ended_cleanly(r->inner, err) &&
               (in.len == 0 || error_reject(err, REJECT_MALFORMED, "the text ends inside a character"));
    char *from = (char *)in.ptr, *to = out;
    iconv(r->iconv, &from, &in.len, &to, &room);
    /* An invalid code unit becomes invalid UTF-8, so that only the event that holds it is rejected. */
    if (to == out) {
        *to++ = '\xff';
        from += r->unit_size;
    }
    stream_take(r->inner, (size_t)(from - in.ptr));
    *got = (size_t)(to - out);
    return true;
}

static void release_recoder(void *context)
{
    iconv_close(((struct recoder *)context)->iconv);
    free(context);
}

struct stream stream_to_utf8(struct stream *inner, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        struct stream failed = {.ended = true};
        error_set(&failed.error, ERROR_FATAL, "cannot convert from %s: %s", encoding, strerror(errno));
        return failed;
    }
    struct recoder *r = mem_new(1, sizeof *r);
    *r = (struct recoder){inner, converter, strstr(encoding, "16") ? 2 : 4};
    return (struct stream){.pull = pull_recoded, .context = r, .release = release_recoder};
}
