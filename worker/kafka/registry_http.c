#include "worker/kafka/registry_http.h"

#include "core/base/text.h"
#include "core/session/event.h"
#include "worker/os/file.h"
#include "worker/os/system.h"

#define MEDIA_TYPE "application/vnd.schemaregistry.v1+json"

enum {
    MAX_TOKEN_BYTES = 64 * 1024,
    MAX_RETRY_AFTER_MS = 300000,
};

struct registry_http {
    const struct registry_settings *settings;
    struct http_client *client;
    VEC(struct slice) headers;
    size_t current;       /* The index of the URL to ask. */
    int64_t *retry_at_ms; /* For each URL, the end of its latest Retry-After. */
    json_t *body;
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

struct registry_http *registry_http_open(const struct registry_settings *s, const atomic_bool *cancel,
                                         struct error *err)
{
    if (!check_settings(s, err))
        return NULL;
    struct registry_http *h = mem_new(1, sizeof *h);
    h->settings = s;
    h->retry_at_ms = mem_new(s->urls.count, sizeof *h->retry_at_ms);
    h->client = http_client_new(&(struct http_client_settings){.timeout_ms = s->timeout_ms,
                                                               .max_body = EVENT_MAX_BYTES,
                                                               .user_password = s->user_password,
                                                               .ca = s->ca,
                                                               .cert = s->cert,
                                                               .key = s->key,
                                                               .redirects = true,
                                                               .cancel = cancel});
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
    free(h->retry_at_ms);
    json_decref(h->body);
    free(h);
}

void registry_http_next_url(struct registry_http *h)
{
    h->current = (h->current + 1) % h->settings->urls.count;
}

static bool explain(const struct registry_response *response, struct error *err)
{
    long status = response->status;
    const char *message = json_string_value(json_object_get(response->body, "message"));
    const char *remedy = "";
    if (status == 401 || status == 403)
        remedy = "; check --registry-auth or --registry-token";
    else if (status == 409)
        remedy = "; the subject has a schema that loopseal's is not compatible with, so write JSON or use "
                 "another topic";
    else if (status < 400 || status == 404 || status == 405)
        remedy = ", which is not a schema registry's answer; check --registry";
    return error_set(err, ERROR_RETRY, "HTTP %ld%s%s%s", status, message ? " " : "",
                     message ? text_quote(slice_of(message)).text : "", remedy);
}

static bool send_request(struct registry_http *h, const char *url, const char *body,
                         struct registry_response *response, struct error *err)
{
    SCOPED_BUF(token);
    if (system_ms() < h->retry_at_ms[h->current])
        return error_set(err, ERROR_RETRY, "waiting as its Retry-After asks");
    if (!read_token(h->settings, &token, err))
        return false;
    const struct http_client_request request = {
        url, {h->headers.items, h->headers.count}, token.len ? buf_string(&token) : NULL, slice_of(body)};
    struct http_client_response got;
    if (!http_client_send(h->client, &request, &got, err))
        return false;
    if (got.status >= 400)
        h->retry_at_ms[h->current] =
            system_ms() + (got.retry_after_ms < MAX_RETRY_AFTER_MS ? got.retry_after_ms : MAX_RETRY_AFTER_MS);
    json_decref(h->body);
    h->body = json_loadb(got.body.ptr, got.body.len, JSON_ALLOW_NUL, NULL);
    *response = (struct registry_response){got.status, h->body};
    return true;
}

bool registry_http_request(struct registry_http *h, const char *path, const char *body, const char *member,
                           struct registry_response *response, struct error *err)
{
    SCOPED_BUF(url);
    SCOPED_BUF(shown);
    buf_add(&url, h->settings->urls.items[h->current]);
    while (url.data[url.len - 1] == '/')
        url.len--;
    buf_text(&url, path);
    *response = (struct registry_response){0};
    if (send_request(h, buf_string(&url), body, response, err) &&
        ((response->status == 200 && json_object_get(response->body, member)) || explain(response, err)))
        return true;
    return error_prefix(err, "schema registry: %s",
                        http_url_parse(url.data, &shown) ? buf_string(&shown) : path);
}
