/* worker/http/auth.h: who may call the API, with what scope, and how often. Thread-safe. */
#ifndef WORKER_HTTP_AUTH_H
#define WORKER_HTTP_AUTH_H

#include "worker/serve/request.h"

/* The gate borrows what these point to. */
struct auth_settings {
    const char *tokens_path; /* NULL lets everyone in, */
    struct scope open_scope; /* with this scope. */
    int64_t per_minute;      /* Requests for each token; 0 for no limit. */
};

struct auth;

/* NULL if the tokens cannot be read. */
struct auth *auth_new(const struct auth_settings *settings, struct error *err);
void auth_free(struct auth *g); /* Accepts NULL. */

/* Reads the tokens again if their file has changed. While it is unfit, no token is valid: the edit may have
 * been meant to revoke one. For one thread only. */
void auth_refresh(struct auth *g);

/* Sets c->granted and c->caller from the Authorization header, which may be NULL, or refuses it. */
MUST_CHECK bool auth_admit(struct auth *g, const char *authorization, struct request *c);

/* True if HOST or HOST:PORT is localhost, a loopback address, or one of `others`. Never asks DNS, since a
 * name that is made to resolve to loopback is the attack. */
bool auth_knows_host(const char *authority, struct slices others);

#endif
