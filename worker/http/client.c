#include "worker/http/client.h"

#include <assert.h>
#include <curl/curl.h>
#include <limits.h>
#include <strings.h>

struct http_client {
    struct http_client_settings settings;
    CURL *curl;
    struct buf body;
    char reason[CURL_ERROR_SIZE];
};

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct http_client *c = context;
    size_t room = c->settings.max_body - c->body.len;
    size_t taken = size * count < room ? size * count : room;
    buf_bytes(&c->body, bytes, taken);
    return taken; /* Taking less ends the transfer with CURLE_WRITE_ERROR. */
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    const struct http_client *c = context;
    return *c->settings.cancel;
}

struct http_client *http_client_new(const struct http_client_settings *settings)
{
    struct http_client *c = mem_new(1, sizeof *c);
    c->settings = *settings;
    c->curl = curl_easy_init();
    if (!c->curl)
        abort(); /* Only memory can be lacking. */
    curl_easy_setopt(c->curl, CURLOPT_TIMEOUT_MS, (long)settings->timeout_ms);
    curl_easy_setopt(c->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(c->curl, CURLOPT_USERAGENT, "loopseal/" LOOPSEAL_VERSION);
    curl_easy_setopt(c->curl, CURLOPT_ERRORBUFFER, c->reason);
    curl_easy_setopt(c->curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(c->curl, CURLOPT_WRITEDATA, c);
    curl_easy_setopt(c->curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(c->curl, CURLOPT_XFERINFODATA, c);
    curl_easy_setopt(c->curl, CURLOPT_NOPROGRESS, (long)!settings->cancel);
    curl_easy_setopt(c->curl, CURLOPT_FOLLOWLOCATION, (long)settings->redirects);
    curl_easy_setopt(c->curl, CURLOPT_POSTREDIR, (long)CURL_REDIR_POST_ALL);
    curl_easy_setopt(c->curl, CURLOPT_MAXREDIRS, 5L);
    curl_easy_setopt(c->curl, CURLOPT_USERPWD, settings->user_password);
    curl_easy_setopt(c->curl, CURLOPT_SSLCERT, settings->cert);
    curl_easy_setopt(c->curl, CURLOPT_SSLKEY, settings->key);
    if (settings->ca)
        curl_easy_setopt(c->curl, CURLOPT_CAINFO, settings->ca);
    return c;
}

void http_client_free(struct http_client *c)
{
    if (!c)
        return;
    curl_easy_cleanup(c->curl);
    buf_free(&c->body);
    free(c);
}

static bool is_https(const char *url)
{
    return strncasecmp(url, "https://", 8) == 0;
}

bool http_client_send(struct http_client *c, const struct http_client_request *request,
                      struct http_client_response *response, struct error *err)
{
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:"); /* Saves a round trip. */
    for (size_t i = 0; i < request->headers.count; i++)
        headers = curl_slist_append(headers, request->headers.items[i].ptr);
    curl_easy_setopt(c->curl, CURLOPT_URL, request->url);
    curl_easy_setopt(c->curl, CURLOPT_REDIR_PROTOCOLS_STR, is_https(request->url) ? "https" : "http,https");
    curl_easy_setopt(c->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(c->curl, CURLOPT_HTTPAUTH, (long)(request->bearer ? CURLAUTH_BEARER : CURLAUTH_BASIC));
    curl_easy_setopt(c->curl, CURLOPT_XOAUTH2_BEARER, request->bearer);
    curl_easy_setopt(c->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
    curl_easy_setopt(c->curl, CURLOPT_POSTFIELDS, request->body.ptr);
    if (!request->body.ptr)
        curl_easy_setopt(c->curl, CURLOPT_HTTPGET, 1L);
    c->body.len = 0;
    CURLcode code = curl_easy_perform(c->curl);
    curl_slist_free_all(headers);

    *response = (struct http_client_response){.body = buf_slice(&c->body)};
    if (code != CURLE_OK && code != CURLE_WRITE_ERROR)
        return error_set(err, ERROR_RETRY, "%s",
                         c->reason[0] && !c->settings.secret_url ? c->reason : curl_easy_strerror(code));
    curl_off_t seconds = 0;
    curl_easy_getinfo(c->curl, CURLINFO_RESPONSE_CODE, &response->status);
    curl_easy_getinfo(c->curl, CURLINFO_RETRY_AFTER, &seconds);
    response->retry_after_ms = seconds < 0 ? 0 : (seconds < INT_MAX ? seconds : INT_MAX) * 1000;
    return true;
}

bool http_url_parse(const char *url, struct buf *shown)
{
    CURLU *parsed = curl_url();
    char *text = NULL;
    bool ok =
        (is_https(url) || strncasecmp(url, "http://", 7) == 0) &&
        !curl_url_set(parsed, CURLUPART_URL, url, 0) && !curl_url_set(parsed, CURLUPART_USER, NULL, 0) &&
        !curl_url_set(parsed, CURLUPART_PASSWORD, NULL, 0) && !curl_url_get(parsed, CURLUPART_URL, &text, 0);
    if (ok && shown)
        buf_text(shown, text);
    curl_free(text);
    curl_url_cleanup(parsed);
    return ok;
}

void http_url_escape(struct buf *url, struct slice text)
{
    assert(text.len <= INT_MAX);
    char *escaped = curl_easy_escape(NULL, text.len ? text.ptr : "", (int)text.len);
    if (!escaped)
        abort();
    buf_text(url, escaped);
    curl_free(escaped);
}
