/* worker/kafka/registry_http.h: JSON over HTTP to the nodes of a schema registry. Not thread-safe. */
#ifndef WORKER_KAFKA_REGISTRY_HTTP_H
#define WORKER_KAFKA_REGISTRY_HTTP_H

#include <jansson.h>

#include "worker/http/client.h"

struct registry_settings {
    struct slices urls;                             /* None for no registry. */
    const char *user_password, *token, *token_file; /* At most one of these. */
    struct slices headers;                          /* Each is "Name: value" and NUL-terminated. */
    const char *ca, *cert, *key;                    /* Paths, or NULL. */
    int64_t timeout_ms;
    const char *topic; /* Whose messages are decoded: its subject chooses the schema context. May be NULL. */
};

struct registry_http;

/* Requires a URL. Contacts nobody. `cancel` is as in http_client_settings. NULL on failure. */
struct registry_http *registry_http_open(const struct registry_settings *settings, const atomic_bool *cancel,
                                         struct error *err);
void registry_http_close(struct registry_http *h); /* Accepts NULL. */

/* Requests go to one URL until this moves on to the next. */
void registry_http_next_url(struct registry_http *h);

struct registry_response {
    long status;  /* 0 without a response. */
    json_t *body; /* NULL unless it is JSON. Valid until the next request. */
};

/* GETs the path, or POSTs `body` to it. True for status 200 and an object that has `member`. Otherwise
 * ERROR_RETRY, explained without credentials. After a Retry-After, that URL fails at once for so long. */
MUST_CHECK bool registry_http_request(struct registry_http *h, const char *path, const char *body,
                                      const char *member, struct registry_response *response,
                                      struct error *err);

#endif
