#include "worker/kafka/registry_http.h"

#include <curl/curl.h>
#include <pthread.h>

#include "core/base/text.h"
#include "core/session/event.h"
#include "worker/os/file.h"

#define MEDIA_TYPE "application/vnd.schemaregistry.v1+json"

enum {
    MAX_TOKEN_BYTES = 64 * 1024,
};

struct address {
    char *url;   /* Without a last slash. */
    char *shown; /* The same without credentials. */
};

struct registry_link {
    const struct registry_settings *settings;
    CURL *curl;
    struct curl_slist *headers;
    VEC(struct address) addresses;
    size_t current;
    struct buf received;
    char reason[CURL_ERROR_SIZE];
};

static char *url_text(CURLU *url)
{
    char *text = NULL;
    if (curl_url_get(url, CURLUPART_URL, &text, 0) != CURLUE_OK)
        abort(); /* It was parsed, so only memory can be lacking. */
    struct slice whole = slice_of(text);
    while (whole.len > 0 && whole.ptr[whole.len - 1] == '/')
        whole.len--;
    char *copy = mem_string(whole);
    curl_free(text);
    return copy;
}

static bool add_address(struct registry_link *l, struct slice given, struct error *err)
{
    char *text = mem_string(given);
    CURLU *url = curl_url();
    bool ok = url && (slice_starts(given, SLICE("http://")) || slice_starts(given, SLICE("https://"))) &&
              !strpbrk(text, "?#") && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK;
    if (ok) {
        char *whole = url_text(url);
        curl_url_set(url, CURLUPART_USER, NULL, 0);
        curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
        VEC_PUSH(l->addresses, (struct address){whole, url_text(url)});
    }
    curl_url_cleanup(url);
    free(text);
    return ok || error_set(err, ERROR_FATAL,
                           "--registry takes a URL such as http://localhost:8081 or https://host/path");
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct buf *received = context;
    if (received->len + size * count > EVENT_MAX_BYTES)
        return 0;
    buf_bytes(received, bytes, size * count);
    return size * count;
}

static bool set_token(struct registry_link *l, const char *token, struct error *err)
{
    if (!token[0] || strpbrk(token, "\r\n"))
        return error_set(err, ERROR_RETRY, "the schema registry's token is empty, or more than one line");
    curl_easy_setopt(l->curl, CURLOPT_HTTPAUTH, (long)CURLAUTH_BEARER);
    curl_easy_setopt(l->curl, CURLOPT_XOAUTH2_BEARER, token);
    return true;
}

/* Before every request, since such a token expires and its file is then replaced. */
static bool read_token_file(struct registry_link *l, struct error *err)
{
    const char *path = l->settings->token_file;
    SCOPED_BUF(token);
    if (!path)
        return true;
    if (!file_read(path, MAX_TOKEN_BYTES, &token, err))
        return error_set(err, ERROR_RETRY, "--registry-token-file: %s", err->message);
    while (token.len > 0 && (unsigned char)token.data[token.len - 1] <= ' ')
        token.len--;
    return set_token(l, buf_string(&token), err);
}

static bool configure(struct registry_link *l, struct error *err)
{
    const struct registry_settings *s = l->settings;
    for (size_t i = 0; i < s->urls.count; i++)
        if (!add_address(l, s->urls.items[i], err))
            return false;
    l->headers = curl_slist_append(NULL, "Accept: " MEDIA_TYPE ", application/json");
    l->headers = curl_slist_append(l->headers, "Content-Type: " MEDIA_TYPE);
    for (size_t i = 0; i < s->headers.count; i++)
        l->headers = curl_slist_append(l->headers, s->headers.items[i].ptr);
    curl_easy_setopt(l->curl, CURLOPT_HTTPHEADER, l->headers);
    curl_easy_setopt(l->curl, CURLOPT_TIMEOUT_MS, (long)s->timeout_ms);
    curl_easy_setopt(l->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(l->curl, CURLOPT_USERAGENT, "loopseal/" LOOPSEAL_VERSION);
    curl_easy_setopt(l->curl, CURLOPT_ERRORBUFFER, l->reason);
    curl_easy_setopt(l->curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(l->curl, CURLOPT_WRITEDATA, &l->received);
    curl_easy_setopt(l->curl, CURLOPT_USERPWD, s->user_password);
    curl_easy_setopt(l->curl, CURLOPT_SSLCERT, s->cert);
    curl_easy_setopt(l->curl, CURLOPT_SSLKEY, s->key);
    if (s->ca)
        curl_easy_setopt(l->curl, CURLOPT_CAINFO, s->ca);
    return ((!s->token || set_token(l, s->token, err)) && read_token_file(l, err)) ||
           error_set(err, ERROR_FATAL, "%s", err->message);
}

static void start_curl(void)
{
    (void)curl_global_init(CURL_GLOBAL_DEFAULT);
}

struct registry_link *link_open(const struct registry_settings *settings, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    struct registry_link *l = mem_new(1, sizeof *l);
    l->settings = settings;
    l->curl = curl_easy_init();
    if (l->curl ? configure(l, err) : error_set(err, ERROR_FATAL, "cannot start libcurl"))
        return l;
    link_close(l);
    return NULL;
}

void link_close(struct registry_link *l)
{
    if (!l)
        return;
    curl_easy_cleanup(l->curl);
    curl_slist_free_all(l->headers);
    for (size_t i = 0; i < l->addresses.count; i++) {
        free(l->addresses.items[i].url);
        free(l->addresses.items[i].shown);
    }
    free(l->addresses.items);
    buf_free(&l->received);
    free(l);
}

static bool fail(struct registry_link *l, const char *path, const char *what, struct error *err)
{
    const char *shown = l->addresses.items[l->current].shown;
    l->current = (l->current + 1) % l->addresses.count;
    return error_set(err, ERROR_RETRY, "schema registry: %s%s: %s", shown, path, what);
}

bool link_request(struct registry_link *l, const char *path, const char *body, struct answer *answer,
                  struct error *err)
{
    SCOPED_BUF(url);
    *answer = (struct answer){0};
    if (!read_token_file(l, err))
        return false;
    if (body)
        curl_easy_setopt(l->curl, CURLOPT_COPYPOSTFIELDS, body);
    else
        curl_easy_setopt(l->curl, CURLOPT_HTTPGET, 1L);
    for (size_t tried = 0; tried < l->addresses.count; tried++) {
        url.len = l->received.len = 0;
        l->reason[0] = '\0';
        buf_printf(&url, "%s%s", l->addresses.items[l->current].url, path);
        curl_easy_setopt(l->curl, CURLOPT_URL, buf_string(&url));
        CURLcode code = curl_easy_perform(l->curl);
        if (code == CURLE_OK) {
            curl_easy_getinfo(l->curl, CURLINFO_RESPONSE_CODE, &answer->status);
            answer->body = json_loadb(buf_slice(&l->received).ptr, l->received.len, JSON_ALLOW_NUL, NULL);
            return true;
        }
        fail(l, path, l->reason[0] ? l->reason : curl_easy_strerror(code), err);
        if (code == CURLE_OPERATION_TIMEDOUT)
            break; /* One call waits out one time-out at most. */
    }
    return false;
}

bool link_refuse(struct registry_link *l, const char *path, const struct answer *answer, struct error *err)
{
    SCOPED_BUF(what);
    long status = answer->status;
    const char *message = json_string_value(json_object_get(answer->body, "message"));
    buf_printf(&what, "HTTP %ld", status);
    if (message)
        buf_printf(&what, " %s", text_quote(slice_of(message)).text);
    if (status == 401 || status == 403)
        buf_text(&what, "; check --registry-auth or --registry-token");
    else if (status == 409)
        buf_text(
            &what,
            "; the subject has a schema that loopseal's is not compatible with, so write JSON or use another topic");
    else if (status < 400 || status == 404 || status == 405)
        buf_text(&what, ", which is not a schema registry's answer; check --registry");
    return fail(l, path, buf_string(&what), err);
}

void link_add_segment(struct buf *path, struct slice text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.ptr[i];
        bool letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        if (letter || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.')
            buf_char(path, (char)c);
        else
            buf_printf(path, "%%%02X", c);
    }
}
