/* worker/http/client.h: the HTTP client, on libcurl. It keeps its connections open. Not thread-safe. */
#ifndef WORKER_HTTP_CLIENT_H
#define WORKER_HTTP_CLIENT_H

#include <stdatomic.h>

#include "core/base/buf.h"
#include "core/base/error.h"

struct http_client_settings {
    int64_t timeout_ms;          /* For a whole request. */
    size_t max_body;             /* A longer response is cut to this many bytes. */
    const char *user_password;   /* For basic authentication, or NULL. */
    const char *ca, *cert, *key; /* Paths of PEM files, or NULL. */
    bool redirects;              /* Follow them, with the same method and body. */
    bool secret_url;             /* Errors do not even name the host. */
    const atomic_bool *cancel;   /* Once true, a request fails within a second. May be NULL. */
};

struct http_client_request {
    const char *url;
    struct slices headers; /* Each is "Name: value" and NUL-terminated. */
    const char *bearer;    /* A token, or NULL. */
    struct slice body;     /* Absent for a GET; else the request is a POST. */
};

struct http_client_response {
    long status;
    int64_t retry_after_ms; /* From Retry-After, or 0. */
    struct slice body;      /* Valid until the next request. */
};

struct http_client;

/* Copies the settings, and contacts nobody. */
struct http_client *http_client_new(const struct http_client_settings *settings);
void http_client_free(struct http_client *c); /* Accepts NULL. */

/* True for a response of any status. Otherwise ERROR_RETRY, with a cause that holds no path or credential. */
MUST_CHECK bool http_client_send(struct http_client *c, const struct http_client_request *request,
                                 struct http_client_response *response, struct error *err);

/* True for an http or https URL. Then appends it, without its credentials, to `shown` unless that is NULL. */
MUST_CHECK bool http_url_parse(const char *url, struct buf *shown);
/* Appends text percent-encoded, as one segment of a path or one value of a query. */
void http_url_escape(struct buf *url, struct slice text);

#endif
