/* worker/http/probes.h: /healthz, /readyz and /metrics. */
#ifndef WORKER_HTTP_PROBES_H
#define WORKER_HTTP_PROBES_H

#include "worker/http/server.h"

/* Called from any thread. A probe that fails appends a line that says why; a NULL one passes. */
struct probes {
    bool (*alive)(void *context, struct buf *why);
    bool (*ready)(void *context, struct buf *why);
    void (*metrics)(void *context, struct buf *out); /* In Prometheus's text format. */
    void *context;
};

bool probes_serves(const char *path);
/* Answers a request for one of the three routes, and refuses any other. */
void probes_answer(const struct probes *probes, struct http_request *r);
/* Serves only those routes, at an address as listen_open takes it. Borrows the probes. NULL on failure. */
struct http_server *probes_start(const char *address, const struct probes *probes, struct error *err);

#endif
