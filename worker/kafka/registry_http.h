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

struct registry_link;

/* Requires a URL. Contacts nobody. NULL on failure. */
struct registry_link *link_open(const struct registry_settings *settings, struct error *err);
void link_close(struct registry_link *l); /* Accepts NULL. */

struct answer {
    long status;
    json_t *body; /* NULL unless it is JSON. The caller releases it. */
};

/* GETs the path, or POSTs `body` to it. True for an answer of any status; otherwise ERROR_RETRY. */
MUST_CHECK bool link_request(struct registry_link *l, const char *path, const char *body,
                             struct answer *answer, struct error *err);

/* Explains an answer that is of no use as ERROR_RETRY, without credentials. Returns false. After this, or
 * after no answer, the next request goes to the next of the URLs. */
bool link_refuse(struct registry_link *l, const char *path, const struct answer *answer, struct error *err);

/* Appends text as one segment of a path. */
void link_add_segment(struct buf *path, struct slice text);

#endif
