#include "worker/kafka/codec.h"

#include "schema/encode.h"
#include "worker/support/log.h"
#include "worker/support/progress.h"

const struct option codec_input_options[] = {
    {.name = "schema-dir",
     .value = "DIR",
     .help = "a folder of writer schemas for Avro single-object messages"},
    {0},
};

const struct option codec_output_options[] = {
    {.name = "output-format",
     .value = "json|avro",
     .fallback = "json",
     .help = "how advisories and seals are written"},
    {0},
};

struct codec {
    struct decoder *decoder;
    bool avro;
    uint64_t fingerprints[BUILTIN_COUNT];
};

void codec_warn(const char *message)
{
    progress_hide();
    log_warning("%s", message);
}

struct codec *codec_open(const struct args *args, struct error *err)
{
    static const char *const formats[] = {"json", "avro", NULL};
    int format = 0;
    if (!args_choice(args, "output-format", formats, &format, err))
        return NULL;
    struct codec *c = mem_new(1, sizeof *c);
    c->avro = format == 1;
    for (enum builtin which = 0; which < BUILTIN_COUNT; which++)
        c->fingerprints[which] = builtin_fingerprint(which);
    struct decoder_options options = {.schema_dir = args_text(args, "schema-dir"), .warn = codec_warn};
    c->decoder = decoder_new(&options, err);
    if (c->decoder)
        return c;
    codec_close(c);
    return NULL;
}

void codec_close(struct codec *c)
{
    if (!c)
        return;
    decoder_free(c->decoder);
    free(c);
}

struct decoder *codec_decoder(struct codec *c)
{
    return c->decoder;
}

static bool add_header(struct codec *c, const char *topic, enum builtin which, struct buf *out,
                       struct error *err)
{
    (void)topic;
    (void)err;
    encode_single_object_header(out, c->fingerprints[which]);
    return true;
}

bool codec_advisory(struct codec *c, const char *topic, const struct advisory *a, struct buf *out,
                    struct error *err)
{
    if (!c->avro) {
        buf_char(out, '{');
        advisory_members(out, a);
        buf_char(out, '}');
        return true;
    }
    if (!add_header(c, topic, BUILTIN_ADVISORY, out, err))
        return false;
    encode_advisory(out, a);
    return true;
}

bool codec_seal(struct codec *c, const char *topic, const struct seal *s, struct buf *out, struct error *err)
{
    if (!c->avro) {
        buf_char(out, '{');
        seal_members(out, s);
        buf_char(out, '}');
        return true;
    }
    if (!add_header(c, topic, BUILTIN_SEAL, out, err))
        return false;
    encode_seal(out, s);
    return true;
}

bool codec_event(struct codec *c, const char *topic, const struct event *e, bool avro, struct buf *out,
                 struct error *err)
{
    out->len = 0;
    if (avro && !add_header(c, topic, BUILTIN_EVENT, out, err))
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
