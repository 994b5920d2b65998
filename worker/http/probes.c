#include "worker/http/probes.h"

#include "worker/os/log.h"

bool probes_serves(const char *path)
{
    return strcmp(path, "/healthz") == 0 || strcmp(path, "/readyz") == 0 || strcmp(path, "/metrics") == 0;
}

static unsigned route(const struct probes *p, struct http_request *r)
{
    if (!http_is_read(r)) {
        buf_text(&r->body, "use GET\n");
        return 405;
    }
    if (strcmp(r->path, "/metrics") == 0) {
        p->metrics(p->context, &r->body);
        return 200;
    }
    if (!probes_serves(r->path)) {
        buf_text(&r->body, "the routes are /healthz, /readyz and /metrics\n");
        return 404;
    }
    bool (*probe)(void *, struct buf *) = strcmp(r->path, "/healthz") == 0 ? p->alive : p->ready;
    if (probe && !probe(p->context, &r->body))
        return 503;
    buf_text(&r->body, "ok\n");
    return 200;
}

void probes_answer(const struct probes *probes, struct http_request *r)
{
    r->status = route(probes, r);
    r->content_type = "text/plain; version=0.0.4; charset=utf-8";
}

static void answer(void *probes, struct http_request *r)
{
    probes_answer(probes, r);
}

struct http_server *probes_start(const char *address, const struct probes *probes, struct error *err)
{
    static const struct http_limits limits = {.connections = 64, .request_ms = 10000, .answer_ms = 10000};
    struct listener listener;
    if (!listen_open(address, false, &listener, err))
        return NULL;
    log_info("health and metrics are at http://%s/", listener.address);
    return http_server_start(&listener, &limits,
                             &(struct http_handler){.answer = answer, .context = (void *)probes}, err);
}
