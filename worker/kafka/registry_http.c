#include "worker/kafka/registry_http.h"

#include "core/base/text.h"
#include "core/session/event.h"
#include "worker/http/client.h"
#include "worker/os/file.h"

#define MEDIA_TYPE "application/vnd.schemaregistry.v1+json"

enum {
    MAX_TOKEN_BYTES = 64 * 1024,
};

struct registry_http {
    const struct registry_settings *settings;
    struct http_client *client;
    VEC(struct slice) headers;
    size_t current; /* The index of the URL to ask. */
};

/* Before every request, since a token in a file expires and the file is then replaced. */
static bool read_token(const struct registry_settings *s, struct buf *token, struct error *err)
{
    buf_add(token, slice_of(s->token));
    if (s->token_file && !file_read(s->token_file, MAX_TOKEN_BYTES, token, err))
        return error_set(err, ERROR_RETRY, "--registry-token-file: %s", err->message);
    while (s->token_file && token->len > 0 && (unsigned char)token->data[token->len - 1] <= ' ')
        token->len--;
    return (!s->token && !s->token_file) || (token->len && !strpbrk(buf_string(token), "\r\n")) ||
           error_set(err, ERROR_RETRY, "the schema registry's token is empty, or more than one line");
}

static bool check_settings(const struct registry_settings *s, struct error *err)
{
    SCOPED_BUF(text);
    for (size_t i = 0; i < s->urls.count; i++, text.len = 0) {
        buf_add(&text, s->urls.items[i]);
        if (strpbrk(buf_string(&text), "?#") || !http_url_parse(text.data, NULL))
            return error_set(err, ERROR_FATAL,
                             "--registry takes a URL such as http://localhost:8081 or https://host/path");
    }
    return read_token(s, &text, err) || error_set(err, ERROR_FATAL, "%s", err->message);
}

struct registry_http *registry_http_open(const struct registry_settings *s, struct error *err)
{
    if (!check_settings(s, err))
        return NULL;
    struct registry_http *h = mem_new(1, sizeof *h);
    h->settings = s;
    h->client = http_client_new(&(struct http_client_settings){.timeout_ms = s->timeout_ms,
                                                               .max_body = EVENT_MAX_BYTES,
                                                               .user_password = s->user_password,
                                                               .ca = s->ca,
                                                               .cert = s->cert,
                                                               .key = s->key});
    VEC_PUSH(h->headers, SLICE("Accept: " MEDIA_TYPE ", application/json"));
    VEC_PUSH(h->headers, SLICE("Content-Type: " MEDIA_TYPE));
    for (size_t i = 0; i < s->headers.count; i++)
        VEC_PUSH(h->headers, s->headers.items[i]);
    return h;
}

void registry_http_close(struct registry_http *h)
{
    if (!h)
        return;
    http_client_free(h->client);
    free(h->headers.items);
    free(h);
}

static const char *make_url(const struct registry_http *h, const char *path, struct buf *url)
{
    struct slice base = h->settings->urls.items[h->current];
    while (base.ptr[base.len - 1] == '/')
        base.len--;
    url->len = 0;
    buf_printf(url, "%.*s%s", SLICE_ARG(base), path);
    return buf_string(url);
}

static bool fail(struct registry_http *h, const char *path, const char *what, struct error *err)
{
    SCOPED_BUF(url);
    SCOPED_BUF(shown);
    const char *where = http_url_parse(make_url(h, path, &url), &shown) ? buf_string(&shown) : path;
    h->current = (h->current + 1) % h->settings->urls.count;
    return error_set(err, ERROR_RETRY, "schema registry: %s: %s", where, what);
}

bool registry_http_request(struct registry_http *h, const char *path, const char *body,
                           struct registry_response *response, struct error *err)
{
    SCOPED_BUF(url);
    SCOPED_BUF(token);
    *response = (struct registry_response){0};
    if (!read_token(h->settings, &token, err))
        return false;
    for (size_t tried = 0; tried < h->settings->urls.count; tried++) {
        const struct http_client_request request = {make_url(h, path, &url),
                                                    {h->headers.items, h->headers.count},
                                                    token.len ? buf_string(&token) : NULL,
                                                    slice_of(body)};
        struct http_client_response got;
        if (http_client_send(h->client, &request, &got, err)) {
            *response = (struct registry_response){
                got.status, json_loadb(got.body.ptr, got.body.len, JSON_ALLOW_NUL, NULL)};
            return true;
        }
        fail(h, path, err->message, err);
    }
    return false;
}

bool registry_http_fail(struct registry_http *h, const char *path, const struct registry_response *response,
                        struct error *err)
{
    SCOPED_BUF(what);
    long status = response->status;
    const char *message = json_string_value(json_object_get(response->body, "message"));
    buf_printf(&what, "HTTP %ld", status);
    if (message)
        buf_printf(&what, " %s", text_quote(slice_of(message)).text);
    if (status == 401 || status == 403)
        buf_text(&what, "; check --registry-auth or --registry-token");
    else if (status == 409)
        buf_text(&what, "; the subject has a schema that loopseal's is not compatible with, so write JSON or "
                        "use another topic");
    else if (status < 400 || status == 404 || status == 405)
        buf_text(&what, ", which is not a schema registry's answer; check --registry");
    return fail(h, path, buf_string(&what), err);
}
