#include "worker/ingest/export.h"

#define ZLIB_CONST
#include <zlib.h>

#include "schema/json/scan.h"
#include "schema/otlp/json.h"
#include "schema/otlp/protobuf.h"

enum {
    MAX_SPAN_MEMORY = 4 * RELAY_MAX_REQUEST_BYTES,
    MAX_SHARED_BYTES =
        1 << 30, /* Of resources, counted once for each span, since each may copy from its own. */
    INFLATE_STEP = 256 << 10,
    GZIP_OR_ZLIB = 32 + MAX_WBITS,
};

/* Reads what HTTP calls gzip or deflate, in any number of members, and stops at the limit. */
static bool unpack(struct slice packed, struct buf *out, struct error *err)
{
    z_stream z = {.next_in = (const Bytef *)packed.ptr, .avail_in = (uInt)packed.len};
    int code = inflateInit2(&z, GZIP_OR_ZLIB);
    while (code == Z_OK && out->len <= RELAY_MAX_REQUEST_BYTES) {
        z.next_out = (Bytef *)buf_reserve(out, INFLATE_STEP);
        z.avail_out = INFLATE_STEP;
        code = inflate(&z, Z_NO_FLUSH);
        out->len += INFLATE_STEP - z.avail_out;
        if (code == Z_STREAM_END && z.avail_in > 0)
            code = inflateReset(&z);
    }
    bool ok =
        out->len <= RELAY_MAX_REQUEST_BYTES
            ? code == Z_STREAM_END || error_reject(err, REJECT_MALFORMED, "the body cannot be unpacked: %s",
                                                   z.msg ? z.msg : "it is cut short")
            : error_reject(err, REJECT_TOO_LARGE, "the body is over %d MiB unpacked; send smaller batches",
                           RELAY_MAX_REQUEST_BYTES >> 20);
    inflateEnd(&z);
    return ok;
}

static bool read_json(struct spans *spans, struct slice body, struct error *err)
{
    if (slice_starts(body, UTF8_BOM))
        body = slice_from(body, UTF8_BOM.len);
    if (!otlp_read_json(spans, body, (struct place){.line = 1}, err))
        return false;
    /* Unknown members are skipped, but spans in another format must not vanish as if they had arrived. */
    return spans->all.count > 0 || !memchr(body.ptr, '"', body.len) || otlp_is_json(body) ||
           error_reject(err, REJECT_MALFORMED,
                        "the JSON has no resourceSpans, so it is no OTLP export request");
}

bool export_read(const struct delivery *request, struct export *out, struct error *err)
{
    *out = (struct export){.spans = {.canonical = true, .max_bytes = MAX_SPAN_MEMORY}};
    if (request->body.len > RELAY_MAX_REQUEST_BYTES)
        return error_reject(err, REJECT_TOO_LARGE, "the request is over %d MiB",
                            RELAY_MAX_REQUEST_BYTES >> 20);
    if (request->body.len == 0)
        return true;
    if (request->compressed && !unpack(request->body, &out->unpacked, err))
        return false;
    struct slice body = request->compressed ? buf_slice(&out->unpacked) : request->body;
    if (!(request->json ? read_json(&out->spans, body, err)
                        : otlp_read_protobuf(&out->spans, body, &(struct place){0}, err)))
        return false;
    size_t shared = 0;
    for (size_t i = 0; i < out->spans.all.count; i++)
        shared += out->spans.all.items[i].resource ? out->spans.all.items[i].resource->bytes : 0;
    spans_sort_requests(&out->spans);
    return shared <= MAX_SHARED_BYTES ||
           error_reject(err, REJECT_TOO_LARGE,
                        "its resources, once for each span, are over 1 GiB; send smaller batches");
}

void export_free(struct export *e)
{
    spans_clear(&e->spans);
    buf_free(&e->unpacked);
}
