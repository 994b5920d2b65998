#include "schema/message/rejection_export.h"

#include "core/base/base64.h"
#include "core/base/canonical_json.h"
#include "schema/avro/encode.h"
#include "schema/json/fields.h"

/* Unlike canonical_quote it keeps broken bytes, which are for the reader to mend. */
static void add_string(struct buf *out, struct slice text)
{
    canonical_comma(out);
    if (!text.ptr) {
        buf_text(out, "null");
        return;
    }
    buf_char(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '"' || c == '\\' || c == '\n')
            buf_bytes(out, (char[]){'\\', c == '\n' ? 'n' : c}, 2);
        else if ((unsigned char)c < 0x20)
            buf_printf(out, "\\u%04x", (unsigned)c);
        else
            buf_char(out, c);
    }
    buf_char(out, '"');
}

static void add_value(struct buf *out, const struct value *v, bool twice)
{
    if (twice || v->stray != SHAPE_NULL) {
        buf_printf(out, "[{\"replace this\":\"it was %s\"}]", twice ? "given twice" : "not text");
    } else if (v->shape == SHAPE_TEXT) {
        add_string(out, v->text);
    } else {
        bool map = v->shape == SHAPE_MAP;
        buf_char(out, map ? '{' : '[');
        for (size_t i = 0; i < v->items.count; i++) {
            add_string(out, v->items.items[i]);
            if (map && i % 2 == 0)
                buf_char(out, ':');
        }
        buf_char(out, map ? '}' : ']');
    }
}

static void add_raw_event(struct buf *out, const struct raw_event *raw)
{
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (raw_event_has(raw, field)) {
            canonical_key(out, field_name(field));
            add_value(out, &raw->values[field], raw->twice >> field & 1);
        }
    }
    buf_char(out, '}');
}

/* Appends what follows the first brace, as it was sent but on one line. */
static void add_json(struct buf *out, struct slice json)
{
    const char *brace = memchr(json.ptr, '{', json.len);
    struct scanner s = scan_start(slice_from(json, (size_t)(brace + 1 - json.ptr)), NULL, NULL, NULL);
    if (scan_peek(&s) != '}')
        canonical_comma(out);
    while (s.end > s.at && scan_is_space(s.end[-1]))
        s.end--;
    bool in_string = false, escaped = false;
    for (; s.at < s.end; s.at++) {
        char c = *s.at;
        if ((unsigned char)c >= 0x20)
            buf_char(out, c);
        else if (!in_string && scan_is_space(c))
            buf_char(out, ' ');
        else
            buf_printf(out, "\\u%04x", (unsigned)c);
        in_string ^= c == '"' && !escaped;
        escaped = in_string && c == '\\' && !escaped;
    }
}

/* The Kafka key that gave the message its session, or absent. `whole` is false if the fields end at a fault.
 */
static struct slice key_to_add(const struct raw_event *raw, bool whole, struct slice key)
{
    bool foreign = whole ? raw_event_is_foreign(raw) : !raw->given && raw->unknown.count > 0;
    return foreign || raw_event_has(raw, FIELD_SESSION_ID) ? (struct slice){0}
           : raw->key.len                                  ? raw->key
                                                           : key;
}

bool rejection_export_line(struct decoder *d, const struct message *m, struct buf *out, struct error *err)
{
    SCOPED_ARENA(arena);
    struct error why, ignored;
    const struct raw_event *raw = decoder_raw_event(d, m, &arena, &why);
    if (!raw && why.code == ERROR_RETRY) {
        *err = why;
        return false;
    }
    bool whole = raw != NULL;
    struct slice body = m->value;
    if (!m->schema_header.ptr && body.len > CONFLUENT_HEADER_SIZE && body.ptr[0] == 0)
        body = slice_from(body, CONFLUENT_HEADER_SIZE);
    __attribute__((cleanup(raw_event_free))) struct raw_event broken = {0};
    if (!raw && json_starts_object(body)) {
        whole = json_read_fields(&broken, body, &arena, &ignored);
        raw = &broken;
    }

    buf_char(out, '{');
    struct slice key = raw ? key_to_add(raw, whole, m->key) : m->key;
    if (key.len) {
        canonical_key(out, "session_id");
        add_string(out, key);
    }
    if (raw && raw->json.ptr) {
        add_json(out, raw->json);
    } else if (raw && !raw_event_is_foreign(raw)) {
        add_raw_event(out, raw);
    } else {
        canonical_text(out, "event", SLICE("unreadable"));
        canonical_text(out, "message", slice_of(raw ? "its Avro record is no event" : why.message));
        canonical_key(out, "payload_base64");
        buf_char(out, '"');
        base64_add(out, m->value.ptr, m->value.len);
        buf_text(out, "\"}");
    }
    return true;
}
