/* worker/serve/auth.h: who may call the API, with what scope, and how often. Thread-safe. */
#ifndef WORKER_SERVE_AUTH_H
#define WORKER_SERVE_AUTH_H

#include "worker/serve/request.h"

/* The gate borrows what these point to. */
struct gate_settings {
    const char *tokens_path; /* NULL lets everyone in, */
    struct scope open_scope; /* with this scope. */
    int64_t per_minute;      /* Requests for each token; 0 for no limit. */
};

struct gate;

/* NULL if the tokens cannot be read. */
struct gate *gate_new(const struct gate_settings *settings, struct error *err);
void gate_free(struct gate *g); /* Accepts NULL. */

/* Reads the tokens again if their file has changed. While it is unfit, no token is valid: the edit may have
 * been meant to revoke one. For one thread only. */
void gate_refresh(struct gate *g);

/* Sets c->granted and c->caller from the Authorization header, which may be NULL, or refuses it. */
MUST_CHECK bool gate_admit(struct gate *g, const char *authorization, struct call *c);

/* True if HOST or HOST:PORT is localhost, a loopback address, or one of `others`. Never asks DNS, since a
 * name that is made to resolve to loopback is the attack. */
bool gate_knows_host(const char *authority, struct slices others);

#endif
