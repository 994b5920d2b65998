#include "worker/kafka/registry_lookup.h"

#include "core/base/canonical_json.h"

enum {
    MAX_REFERENCES = 256,

    /* The range of error_code beside HTTP 404: no such subject, version or schema. Apicurio gives the first
     * for an unknown id. A plain 404 only says that the path is unknown. */
    FIRST_NOT_FOUND = 40401,
    LAST_NOT_FOUND = 40403,
};

/* One schema with all that it refers to, from one URL. */
struct lookup {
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

static void add_subject(struct buf *path, const char *topic)
{
    http_url_escape(path, slice_of(topic));
    buf_text(path, "-value");
}

/* The ":.name:" that starts a subject in a schema context, or nothing. */
static struct slice context_of(struct slice subject)
{
    const char *end =
        slice_starts(subject, SLICE(":.")) ? memchr(subject.ptr + 1, ':', subject.len - 1) : NULL;
    return (struct slice){subject.ptr, end ? (size_t)(end - subject.ptr) + 1 : 0};
}

static bool get_schema(struct lookup *l, const char *path, struct registry_response *response,
                       struct error *err)
{
    if (registry_http_request(l->http, path, NULL, "schema", response, err))
        return member_text(response->body, "schema").ptr ||
               error_set(err, ERROR_RETRY, "schema registry: %s: the schema is not text", path);
    json_int_t code = json_integer_value(json_object_get(response->body, "error_code"));
    if (response->status == 404 && code >= FIRST_NOT_FOUND && code <= LAST_NOT_FOUND)
        error_reject(err, REJECT_UNKNOWN_SCHEMA, "not found");
    return false;
}

/* NOLINTBEGIN(misc-no-recursion): MAX_REFERENCES bounds the depth. */
static bool add_schema(struct lookup *l, json_t *body, struct slice context, struct error *err);

/* A reference that names no context is in that of the schema that makes it. */
static bool add_reference(struct lookup *l, const json_t *reference, struct slice context, struct error *err)
{
    SCOPED_BUF(path);
    struct slice subject = member_text(reference, "subject"), own = context_of(subject);
    buf_text(&path, "/subjects/");
    http_url_escape(&path, own.len ? SLICE("") : context);
    http_url_escape(&path, subject);
    buf_printf(&path, "/versions/%lld?deleted=true",
               (long long)json_integer_value(json_object_get(reference, "version")));
    for (size_t i = 0; i < l->paths.count; i++)
        if (slice_equal(l->paths.items[i], buf_slice(&path)))
            return true;
    if (l->paths.count == MAX_REFERENCES)
        return error_reject(err, REJECT_TOO_LARGE, "the schema refers to more than %d others",
                            MAX_REFERENCES);
    VEC_PUSH(l->paths, arena_copy(l->arena, buf_slice(&path)));
    struct registry_response response;
    return get_schema(l, buf_string(&path), &response, err) &&
           add_schema(l, response.body, own.len ? own : context, err);
}

static bool add_schema(struct lookup *l, json_t *body, struct slice context, struct error *err)
{
    json_incref(body); /* The next request releases it. */
    const json_t *references = json_object_get(body, "references");
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(references); i++)
        ok = add_reference(l, json_array_get(references, i), context, err);
    VEC_PUSH(l->texts, arena_copy(l->arena, member_text(body, "schema")));
    json_decref(body);
    return ok;
}
/* NOLINTEND(misc-no-recursion) */

/* Ids are unique only within a context, and Confluent's registry finds the context from the subject. Others
 * refuse a subject that does not have the id, or that the client may not read, so they are asked without. */
static bool get_by_key(struct lookup *l, const char *topic, const struct schema_key *key,
                       struct registry_response *response, struct error *err)
{
    SCOPED_BUF(path);
    buf_printf(&path, "/schemas/%s/%s", key->by == SCHEMA_BY_GUID ? "guids" : "ids",
               schema_key_text(key).text);
    size_t bare = path.len;
    if (topic && key->by == SCHEMA_BY_ID) {
        buf_text(&path, "?subject=");
        add_subject(&path, topic);
        if (get_schema(l, buf_string(&path), response, err))
            return true;
        if (response->status != 403 && (response->status != 404 || err->code != ERROR_INPUT))
            return false;
    }
    path.len = bare;
    return get_schema(l, buf_string(&path), response, err);
}

static bool look_up_at_one_url(struct lookup *l, const char *topic, const struct schema_key *key,
                               struct schema_text *out, struct error *err)
{
    struct registry_response response;
    l->paths.count = l->texts.count = 0;
    if (!get_by_key(l, topic, key, &response, err))
        return false;
    struct slice language = member_text(response.body, "schemaType");
    if (language.ptr && !slice_equal(language, SLICE("AVRO"))) {
        *out = (struct schema_text){.language =
                                        slice_equal(language, SLICE("JSON")) ? SCHEMA_JSON : SCHEMA_OTHER};
        return true;
    }
    if (!add_schema(l, response.body, context_of(member_text(response.body, "subject")), err))
        return false;
    struct slice *texts = arena_alloc(l->arena, l->texts.count, sizeof *texts);
    memcpy(texts, l->texts.items, l->texts.count * sizeof *texts);
    *out = (struct schema_text){SCHEMA_AVRO, {texts, l->texts.count}};
    return true;
}

bool registry_lookup(struct registry_http *h, const struct registry_settings *settings,
                     const struct schema_key *key, struct arena *arena, struct schema_text *out,
                     struct error *err)
{
    struct lookup l = {.http = h, .arena = arena};
    struct error why;
    bool found = false;
    error_reject(err, REJECT_UNKNOWN_SCHEMA, "not found");
    for (size_t i = 0; i < settings->urls.count; i++, registry_http_next_url(h)) {
        if ((found = look_up_at_one_url(&l, settings->topic, key, out, &why)))
            break;
        if (why.reject != REJECT_UNKNOWN_SCHEMA)
            *err = why;
    }
    free(l.paths.items);
    free(l.texts.items);
    return found;
}

bool registry_post_schema(struct registry_http *h, const struct registry_settings *settings,
                          const char *topic, struct slice schema, uint32_t *id, struct error *err)
{
    SCOPED_BUF(body);
    SCOPED_BUF(subject);
    SCOPED_BUF(versions);
    buf_char(&body, '{');
    canonical_text(&body, "schema", schema);
    buf_char(&body, '}');
    buf_text(&subject, "/subjects/");
    add_subject(&subject, topic);
    buf_printf(&versions, "%s/versions", buf_string(&subject));

    for (size_t i = 0; i < settings->urls.count; i++, registry_http_next_url(h)) {
        struct registry_response response;
        struct error ignored;
        /* Where clients may not write, or the registry is read-only, someone may have registered it for us.
         */
        if (registry_http_request(h, buf_string(&versions), buf_string(&body), "id", &response, err) ||
            ((response.status == 403 || response.status == 422) &&
             registry_http_request(h, subject.data, body.data, "id", &response, &ignored))) {
            const json_t *number = json_object_get(response.body, "id");
            *id = (uint32_t)json_integer_value(number);
            return json_is_integer(number) ||
                   error_set(err, ERROR_RETRY, "schema registry: %s: the id is not a number", subject.data);
        }
    }
    return false;
}
