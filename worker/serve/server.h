/* worker/serve/server.h: HTTP for the page and the API, with a thread for each connection. */
#ifndef WORKER_SERVE_SERVER_H
#define WORKER_SERVE_SERVER_H

#include "worker/http/listen.h"
#include "worker/http/auth.h"
#include "worker/serve/reader_pool.h"

/* The server borrows what these point to. */
struct web_settings {
    struct auth *auth;
    struct reader_pool *reader_pool;
    struct slices hosts; /* Allowed in the Host header, besides loopback's own names. */
    int64_t timeout_ms;
    unsigned max_connections;
};

struct web_server;

/* Takes the listener's socket. NULL on failure. */
struct web_server *web_start(const struct web_settings *settings, const struct listener *listener,
                             struct error *err);
/* Hangs up on slow clients, and notices changed tokens. Call it a few times a second. */
void web_tend(struct web_server *s);
/* Lets the calls under way end, closes the readers, and releases the server. */
void web_stop(struct web_server *s);

#endif
