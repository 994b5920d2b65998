#include "worker/kafka/codec.h"

#include "schema/avro/encode.h"
#include "schema/avro/transcode.h"
#include "worker/kafka/registry.h"
#include "worker/os/log.h"
#include "worker/os/progress.h"

/* What goes before each datum of one schema on one topic. */
struct frame {
    char *topic;
    struct buf bytes;
};

struct codec {
    struct registry *registry; /* May be NULL. */
    struct decoder *decoder;
    bool avro;
    struct frame frames[BUILTIN_COUNT];
    struct transcoder *transcoders[BUILTIN_COUNT];
    struct buf json;
};

void codec_warn(const char *message)
{
    progress_hide();
    log_warning("%s", message);
}

static struct codec *open_codec(const struct codec_settings *settings, bool background, struct error *err)
{
    struct codec *c = mem_new(1, sizeof *c);
    c->avro = settings->avro;
    struct decoder_options options = {.schema_dir = settings->schema_dir, .warn = codec_warn};
    bool url = settings->registry.urls.count > 0;
    if (url && (c->registry = registry_open(&settings->registry, background, err)))
        options.registry = registry_source(c->registry);
    if (!url || c->registry)
        c->decoder = decoder_new(&options, err);
    if (c->decoder)
        return c;
    codec_close(c);
    return NULL;
}

struct codec *codec_open(const struct codec_settings *settings, struct error *err)
{
    return open_codec(settings, false, err);
}

struct codec *codec_open_nonblocking(const struct codec_settings *settings, struct error *err)
{
    return open_codec(settings, true, err);
}

void codec_close(struct codec *c)
{
    if (!c)
        return;
    decoder_free(c->decoder);
    registry_close(c->registry);
    for (size_t i = 0; i < BUILTIN_COUNT; i++) {
        free(c->frames[i].topic);
        buf_free(&c->frames[i].bytes);
        transcoder_free(c->transcoders[i]);
    }
    buf_free(&c->json);
    free(c);
}

struct decoder *codec_decoder(struct codec *c)
{
    return c->decoder;
}

bool codec_decode(struct codec *c, const struct message *m, int64_t seen_ms, struct arena *arena,
                  struct event *e, struct error *err)
{
    if (c->registry)
        registry_set_seen(c->registry, seen_ms);
    return decoder_read(c->decoder, m, arena, e, err);
}

bool codec_is_waiting(const struct codec *c)
{
    return c->registry && registry_is_waiting(c->registry);
}

static bool add_header(struct codec *c, const char *topic, enum builtin which, struct buf *out,
                       struct error *err)
{
    struct frame *frame = &c->frames[which];
    if (!frame->topic || strcmp(frame->topic, topic) != 0) {
        uint32_t id = 0;
        if (c->registry && !registry_register(c->registry, topic, builtin_schema(which), &id, err))
            return false;
        free(frame->topic);
        frame->topic = mem_string(slice_of(topic));
        frame->bytes.len = 0;
        if (c->registry)
            encode_confluent_header(&frame->bytes, id);
        else
            encode_single_object_header(&frame->bytes, builtin_fingerprint(which));
    }
    buf_add(out, buf_slice(&frame->bytes));
    return true;
}

/* Appends the output whose JSON form is in c->json. */
static bool add_output(struct codec *c, const char *topic, enum builtin which, struct buf *out,
                       struct error *err)
{
    if (!c->avro) {
        buf_add(out, buf_slice(&c->json));
        return true;
    }
    struct transcoder **t = &c->transcoders[which];
    return (*t || (*t = transcoder_new(builtin_schema(which), err))) &&
           add_header(c, topic, which, out, err) && transcode(*t, buf_slice(&c->json), out, err);
}

bool codec_advisory(struct codec *c, const char *topic, const struct advisory *a, struct buf *out,
                    struct error *err)
{
    c->json.len = 0;
    buf_char(&c->json, '{');
    advisory_members(&c->json, a);
    buf_char(&c->json, '}');
    return add_output(c, topic, BUILTIN_ADVISORY, out, err);
}

bool codec_seal(struct codec *c, const char *topic, const struct seal *s, struct buf *out, struct error *err)
{
    c->json.len = 0;
    buf_char(&c->json, '{');
    seal_members(&c->json, s);
    buf_char(&c->json, '}');
    return add_output(c, topic, BUILTIN_SEAL, out, err);
}

bool codec_event(struct codec *c, const char *topic, const struct event *e, bool avro, struct buf *out,
                 struct error *err)
{
    out->len = 0;
    if (avro && !add_header(c, topic, builtin_for_event(e), out, err))
        return false;
    if (!avro || !encode_event(out, e)) {
        out->len = 0;
        event_json(out, e);
    }
    return out->len <= EVENT_MAX_BYTES ||
           error_reject(err, REJECT_TOO_LARGE,
                        "with its defaults and hashes the event has %zu bytes; the limit is %d", out->len,
                        EVENT_MAX_BYTES);
}
