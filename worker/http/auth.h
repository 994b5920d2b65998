/* worker/http/auth.h: who may call a service, with what scope, and how often. Thread-safe. */
#ifndef WORKER_HTTP_AUTH_H
#define WORKER_HTTP_AUTH_H

#include "worker/http/server.h"
#include "worker/http/tokens.h"

struct auth_settings {
    const char *tokens_path; /* NULL lets everyone in, and so only on loopback. */
    struct scope open_scope; /* Everyone's scope, without tokens. */
    bool write;              /* The service takes only tokens for writing, and otherwise none of them. */
    int64_t per_minute;      /* Requests for each token; 0 for no limit. */
    struct slices hosts;     /* Allowed in the Host header, besides loopback's own names. */
};

struct auth;

/* Borrows what the settings point to. NULL if the tokens cannot be read. */
struct auth *auth_new(const struct auth_settings *settings, struct error *err);
void auth_free(struct auth *a); /* Accepts NULL. */

/* As listen_open, but without tokens it refuses any address beyond loopback. */
MUST_CHECK bool auth_listen(struct auth *a, const char *address, struct listener *out, struct error *err);

/* Reads the tokens again if their file has changed. While it has an error, no token is valid: the edit may
 * have been meant to revoke one. For one thread only. */
void auth_refresh(struct auth *a);

/* Against DNS rebinding: on loopback, or if there are `hosts`, fails for any other name in the Host header.
 */
MUST_CHECK bool auth_check_host(const struct auth *a, const struct http_request *r, struct error *err);

/* Returns 0 to admit the request, or the status 401, 403 or 429 with the reason in *err. Unless it is 401,
 * *caller is a copy of the request's token in the arena; without tokens, it has the open scope and no name.
 */
unsigned auth_admit(struct auth *a, const struct http_request *r, struct arena *arena, struct token *caller,
                    struct error *err);

#endif
