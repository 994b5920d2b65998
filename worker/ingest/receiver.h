/* worker/ingest/receiver.h: OTLP/HTTP at /v1/traces (the OTLP specification, "OTLP/HTTP"), and the probes
 * beside it. */
#ifndef WORKER_INGEST_RECEIVER_H
#define WORKER_INGEST_RECEIVER_H

#include "worker/http/auth.h"
#include "worker/http/probes.h"
#include "worker/ingest/relay.h"

struct receiver_settings {
    const char *listen; /* NULL for no receiver. */
    struct auth_settings auth;
    int64_t request_ms, max_connections;
};

/* The caller sets `relay` and `probes`, and zeroes the rest. */
struct receiver {
    struct relay *relay;
    const struct probes *probes;

    struct auth *auth;
    struct http_server *server;
    _Atomic size_t held_bytes;     /* Of all bodies. */
    _Atomic uint64_t answers[600]; /* By status. */
};

/* Call receiver_stop whatever happens. */
MUST_CHECK bool receiver_start(struct receiver *r, const struct receiver_settings *settings,
                               struct error *err);
void receiver_stop(struct receiver *r);
void receiver_metrics(struct receiver *r, struct buf *out);

#endif
