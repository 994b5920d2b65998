#include "worker/ingest/receiver.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <strings.h>

#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "schema/otlp/protobuf.h"
#include "worker/os/log.h"

enum {
    MAX_HELD_BYTES = 2 * RELAY_MAX_REQUEST_BYTES,
    ANSWER_MS = 60000,
};

static const char json_type[] = "application/json", protobuf_type[] = "application/x-protobuf";

/* A request to /v1/traces. */
struct upload {
    struct delivery delivery;
    struct buf body;
    struct arena arena;
};

/* True if the header is that word, whatever its case and parameters. */
static bool header_is(const struct http_request *r, const char *name, const char *word)
{
    const char *value = http_header(r, name);
    return value && strcspn(value, "; ") == strlen(word) && strncasecmp(value, word, strlen(word)) == 0;
}

static void drop_body(struct receiver *receiver, struct upload *upload)
{
    receiver->held_bytes -= upload->body.len;
    buf_free(&upload->body);
}

/* An answer has the encoding of its request. */
static void begin_answer(struct receiver *receiver, struct http_request *r, unsigned status)
{
    r->status = status;
    r->content_type = header_is(r, "Content-Type", protobuf_type) ? protobuf_type : json_type;
    receiver->answers[status]++;
    if (r->state)
        drop_body(receiver, r->state);
}

static void refuse(struct receiver *receiver, struct http_request *r, unsigned status, const char *message)
{
    begin_answer(receiver, r, status);
    r->allow = "POST";
    if (r->content_type == protobuf_type) {
        otlp_write_failure(&r->body, message);
    } else {
        buf_char(&r->body, '{');
        canonical_text(&r->body, "message", slice_of(message));
        buf_text(&r->body, "}\n");
    }
}

static void refuse_size(struct receiver *receiver, struct http_request *r)
{
    refuse(receiver, r, 413, "the body is over 64 MiB; send smaller batches");
}

static void accept_spans(struct receiver *receiver, struct http_request *r, const struct delivery *d)
{
    begin_answer(receiver, r, 200);
    struct error first = d->first_rejection;
    if (d->rejected)
        error_prefix(&first, "%s", reject_name(first.reject));
    if (r->content_type == protobuf_type) {
        if (d->rejected)
            otlp_write_partial_success(&r->body, (int64_t)d->rejected, first.message);
    } else if (d->rejected) {
        buf_printf(&r->body, "{\"partialSuccess\":{\"rejectedSpans\":\"%zu\"", d->rejected);
        canonical_text(&r->body, "errorMessage", slice_of(first.message));
        buf_text(&r->body, "}}\n");
    } else {
        buf_text(&r->body, "{}\n");
    }
}

static void check_upload(struct receiver *receiver, struct http_request *r)
{
    struct upload *upload = r->state = mem_new(1, sizeof *upload);
    struct delivery *d = &upload->delivery;
    struct token caller;
    struct error why;
    unsigned status = auth_admit(receiver->auth, r, &upload->arena, &caller, &why);
    int64_t length;
    d->tenant = caller.scope.tenant;
    d->json = header_is(r, "Content-Type", json_type);
    d->compressed = header_is(r, "Content-Encoding", "gzip") || header_is(r, "Content-Encoding", "deflate");
    if (status)
        refuse(receiver, r, status, why.message);
    else if (!d->json && !header_is(r, "Content-Type", protobuf_type))
        refuse(receiver, r, 415, "the Content-Type must be application/x-protobuf or application/json");
    else if (!d->compressed && http_header(r, "Content-Encoding") &&
             !header_is(r, "Content-Encoding", "identity"))
        refuse(receiver, r, 415, "the Content-Encoding must be gzip or deflate, or none");
    else if (text_to_int(slice_of(http_header(r, "Content-Length")), &length) &&
             length > RELAY_MAX_REQUEST_BYTES)
        refuse_size(receiver, r);
}

static void on_headers(void *context, struct http_request *r)
{
    struct receiver *receiver = context;
    struct error why;
    /* A cluster probes by address, so these are answered whatever the Host. They tell nothing of any span. */
    if (probes_serves(r->path))
        return;
    if (!auth_check_host(receiver->auth, r, &why))
        refuse(receiver, r, 403, why.message);
    else if (http_header(r, "Origin")) /* A browser sends it with every POST, and no page can remove it. */
        refuse(receiver, r, 403, "a page in a browser may not post here");
    else if (strcmp(r->path, "/v1/traces") != 0)
        refuse(receiver, r, 404, "only traces are taken, at /v1/traces");
    else if (strcmp(r->method, "POST") != 0)
        refuse(receiver, r, 405, "use POST");
    else
        check_upload(receiver, r);
}

/* Bytes count as they arrive, so that a client cannot take the room of others by merely announcing them. */
static void on_piece(void *context, struct http_request *r, struct slice piece)
{
    struct receiver *receiver = context;
    struct upload *upload = r->state;
    if (!upload)
        return;
    buf_add(&upload->body, piece);
    size_t held = atomic_fetch_add(&receiver->held_bytes, piece.len) + piece.len;
    if (upload->body.len > RELAY_MAX_REQUEST_BYTES)
        refuse_size(receiver, r);
    else if (held > MAX_HELD_BYTES)
        refuse(receiver, r, 503, "too many large requests are under way; try again");
}

static void on_request(void *context, struct http_request *r)
{
    struct receiver *receiver = context;
    struct upload *upload = r->state;
    if (!upload) {
        probes_answer(receiver->probes, r);
        return;
    }
    struct delivery *d = &upload->delivery;
    d->body = buf_slice(&upload->body);
    relay_submit(receiver->relay, d);
    if (relay_wait(receiver->relay, d))
        accept_spans(receiver, r, d);
    else if (d->failure.code == ERROR_INPUT)
        refuse(receiver, r, d->failure.reject == REJECT_TOO_LARGE ? 413 : 400, d->failure.message);
    else /* Exporters try again after this status, and drop their data after a 500. */
        refuse(receiver, r, 503, "Kafka has not taken the spans; try again");
}

static void on_end(void *context, struct http_request *r)
{
    struct upload *upload = r->state;
    if (!upload)
        return;
    drop_body(context, upload);
    arena_free(&upload->arena);
    free(upload);
}

bool receiver_start(struct receiver *r, const struct receiver_settings *settings, struct error *err)
{
    const struct http_limits limits = {(unsigned)settings->max_connections, settings->request_ms, ANSWER_MS};
    struct listener listener;
    r->auth = auth_new(&settings->auth, err);
    if (!r->auth || !auth_listen(r->auth, settings->listen, &listener, err))
        return false;
    r->server = http_server_start(&listener, &limits,
                                  &(struct http_handler){on_headers, on_piece, on_request, on_end, r}, err);
    if (r->server)
        log_info("taking traces at http://%s/v1/traces", listener.address);
    return r->server;
}

void receiver_stop(struct receiver *r)
{
    http_server_stop(r->server);
    auth_free(r->auth);
}

void receiver_metrics(struct receiver *r, struct buf *out)
{
    buf_text(out, "# HELP loopseal_ingest_requests_total Answers to exporters, by their status.\n"
                  "# TYPE loopseal_ingest_requests_total counter\n");
    for (size_t status = 0; status < COUNT_OF(r->answers); status++)
        if (r->answers[status] || status == 200 || status == 503)
            buf_printf(out, "loopseal_ingest_requests_total{code=\"%zu\"} %" PRIu64 "\n", status,
                       atomic_load(&r->answers[status]));
}
