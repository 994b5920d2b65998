#include "worker/kafka/registry.h"

#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "worker/http/client.h"
#include "worker/os/system.h"

enum {
    /* Brief, because an id that is unknown now may be the next one given out. */
    MISS_MS = 2000,
    MISS_SLOTS = 64,
    MAX_REFERENCES = 256,

    /* The error_code beside HTTP 404. A plain 404 only says that the path is unknown. */
    SUBJECT_NOT_FOUND = 40401,
    SCHEMA_NOT_FOUND = 40403,
};

struct miss {
    struct schema_key key;
    int64_t until;
};

struct registry {
    struct registry_http *http;
    struct schema_source source;
    struct miss misses[MISS_SLOTS];
    size_t miss_count;
};

/* One schema with all that it refers to. */
struct gathering {
    struct registry_http *http;
    struct arena *arena;
    VEC(struct slice) paths; /* Of the references asked for. */
    VEC(struct slice) texts;
};

static struct slice member_text(const json_t *object, const char *name)
{
    const json_t *member = json_object_get(object, name);
    return (struct slice){json_string_value(member), json_string_length(member)};
}

/* NOLINTBEGIN(misc-no-recursion): MAX_REFERENCES bounds the depth. */
static bool gather(struct gathering *g, const char *path, struct schema_text *out, struct error *err);

static bool gather_reference(struct gathering *g, const json_t *reference, struct error *err)
{
    SCOPED_BUF(path);
    struct slice subject = member_text(reference, "subject");
    long long version = json_integer_value(json_object_get(reference, "version"));
    buf_text(&path, "/subjects/");
    http_url_escape(&path, subject);
    buf_printf(&path, "/versions/%lld?deleted=true", version);
    for (size_t i = 0; i < g->paths.count; i++)
        if (slice_equal(g->paths.items[i], buf_slice(&path)))
            return true;
    if (g->paths.count == MAX_REFERENCES)
        return error_reject(err, REJECT_TOO_LARGE, "the schema refers to more than %d others",
                            MAX_REFERENCES);
    VEC_PUSH(g->paths, arena_copy(g->arena, buf_slice(&path)));
    struct schema_text ignored;
    return gather(g, buf_string(&path), &ignored, err);
}

static bool take_schema(struct gathering *g, const json_t *body, struct schema_text *out, struct error *err)
{
    struct slice language = member_text(body, "schemaType");
    out->language = !language.ptr || slice_equal(language, SLICE("AVRO")) ? SCHEMA_AVRO
                    : slice_equal(language, SLICE("JSON"))                ? SCHEMA_JSON
                                                                          : SCHEMA_OTHER;
    const json_t *references = json_object_get(body, "references");
    for (size_t i = 0; out->language == SCHEMA_AVRO && i < json_array_size(references); i++)
        if (!gather_reference(g, json_array_get(references, i), err))
            return false;
    VEC_PUSH(g->texts, arena_copy(g->arena, member_text(body, "schema")));
    return true;
}

static bool gather(struct gathering *g, const char *path, struct schema_text *out, struct error *err)
{
    struct registry_response answer;
    if (!registry_http_request(g->http, path, NULL, &answer, err))
        return false;
    json_int_t code = json_integer_value(json_object_get(answer.body, "error_code"));
    bool by_subject = g->paths.count > 0;
    bool ok = false;
    if (answer.status == 200 && member_text(answer.body, "schema").ptr)
        ok = take_schema(g, answer.body, out, err);
    else if (answer.status == 404 && code >= (by_subject ? SUBJECT_NOT_FOUND : SCHEMA_NOT_FOUND) &&
             code <= SCHEMA_NOT_FOUND)
        error_reject(err, REJECT_UNKNOWN_SCHEMA, "not found");
    else
        registry_http_fail(g->http, path, &answer, err);
    json_decref(answer.body);
    return ok;
}
/* NOLINTEND(misc-no-recursion) */

static bool is_known_missing(const struct registry *r, const struct schema_key *key)
{
    /* Ids are signed. A registry answers a larger one with a plain 404, which would be retried for ever. */
    if (key->by == SCHEMA_BY_ID && key->bytes[0] >= 0x80)
        return true;
    int64_t now = system_ms();
    for (size_t i = 0; i < MISS_SLOTS; i++)
        if (r->misses[i].until > now && schema_key_equal(&r->misses[i].key, key))
            return true;
    return false;
}

static bool unknown(const struct schema_key *key, struct error *err)
{
    return error_reject(err, REJECT_UNKNOWN_SCHEMA,
                        "the registry has no schema %s, or lacks one that it refers to",
                        schema_key_text(key).text);
}

static bool fetch(void *context, const struct schema_key *key, struct arena *arena, struct schema_text *out,
                  struct error *err)
{
    struct registry *r = context;
    if (is_known_missing(r, key))
        return unknown(key, err);
    SCOPED_BUF(path);
    buf_printf(&path, "/schemas/%s/%s", key->by == SCHEMA_BY_GUID ? "guids" : "ids",
               schema_key_text(key).text);
    struct gathering g = {.http = r->http, .arena = arena};
    bool ok = gather(&g, buf_string(&path), out, err);
    if (ok) {
        struct slice *texts = arena_alloc(arena, g.texts.count, sizeof *texts);
        for (size_t i = 0; i < g.texts.count; i++)
            texts[i] = g.texts.items[i];
        out->texts = (struct slices){texts, g.texts.count};
    } else if (err->reject == REJECT_UNKNOWN_SCHEMA) {
        r->misses[r->miss_count++ % MISS_SLOTS] = (struct miss){*key, system_ms() + MISS_MS};
        unknown(key, err);
    }
    free(g.paths.items);
    free(g.texts.items);
    return ok;
}

struct registry *registry_open(const struct registry_settings *settings, struct error *err)
{
    struct registry_http *http = registry_http_open(settings, err);
    if (!http)
        return NULL;
    struct registry *r = mem_new(1, sizeof *r);
    r->http = http;
    r->source = (struct schema_source){fetch, r};
    return r;
}

void registry_close(struct registry *r)
{
    if (r)
        registry_http_close(r->http);
    free(r);
}

const struct schema_source *registry_source(struct registry *r)
{
    return &r->source;
}

/* Sets *status to that of the answer, or to 0 without one. */
static bool post_for_id(struct registry *r, const char *path, const char *body, uint32_t *id, long *status,
                        struct error *err)
{
    struct registry_response answer;
    bool ok = registry_http_request(r->http, path, body, &answer, err);
    const json_t *number = json_object_get(answer.body, "id");
    *status = answer.status;
    *id = (uint32_t)json_integer_value(number);
    ok = ok && ((answer.status == 200 && json_is_integer(number)) ||
                registry_http_fail(r->http, path, &answer, err));
    json_decref(answer.body);
    return ok;
}

bool registry_register(struct registry *r, const char *topic, struct slice schema, uint32_t *id,
                       struct error *err)
{
    SCOPED_BUF(body);
    SCOPED_BUF(path);
    buf_char(&body, '{');
    canonical_text(&body, "schema", schema);
    buf_char(&body, '}');
    buf_text(&path, "/subjects/");
    http_url_escape(&path, slice_of(topic));
    buf_text(&path, "-value");
    size_t subject_end = path.len;
    buf_text(&path, "/versions");

    long status;
    if (post_for_id(r, buf_string(&path), buf_string(&body), id, &status, err))
        return true;
    /* Where clients may not write, or the registry is read-only, someone may have registered it for us. */
    struct error ignored;
    path.len = subject_end;
    return (status == 403 || status == 422) &&
           post_for_id(r, buf_string(&path), buf_string(&body), id, &status, &ignored);
}
