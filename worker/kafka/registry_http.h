/* worker/kafka/registry_http.h: JSON over HTTP to a schema registry. Not thread-safe. */
#ifndef WORKER_KAFKA_REGISTRY_HTTP_H
#define WORKER_KAFKA_REGISTRY_HTTP_H

#include <jansson.h>

#include "core/base/buf.h"
#include "core/base/error.h"

struct registry_settings {
    struct slices urls;                             /* None for no registry. */
    const char *user_password, *token, *token_file; /* At most one of these. */
    struct slices headers;                          /* Each is "Name: value" and NUL-terminated. */
    const char *ca, *cert, *key;                    /* Paths, or NULL. */
    int64_t timeout_ms;
};

struct registry_http;

/* Requires a URL. Contacts nobody. NULL on failure. */
struct registry_http *registry_http_open(const struct registry_settings *settings, struct error *err);
void registry_http_close(struct registry_http *h); /* Accepts NULL. */

struct registry_response {
    long status;
    json_t *body; /* NULL unless it is JSON. The caller releases it. */
};

/* GETs the path, or POSTs `body` to it. True for an answer of any status; otherwise ERROR_RETRY. */
MUST_CHECK bool registry_http_request(struct registry_http *h, const char *path, const char *body,
                                      struct registry_response *response, struct error *err);

/* Explains an answer that is of no use as ERROR_RETRY, without credentials. Returns false. After this, or
 * after no answer, the next request goes to the next of the URLs. */
bool registry_http_fail(struct registry_http *h, const char *path, const struct registry_response *response,
                        struct error *err);

#endif
