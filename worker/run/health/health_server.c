#include "worker/run/health/health_server.h"

#include <microhttpd.h>

#include "worker/http/listen.h"
#include "worker/os/log.h"

struct monitor {
    struct MHD_Daemon *daemon;
    struct health *health;
    struct metrics *metrics;
};

static unsigned route(struct monitor *m, const char *method, const char *path, struct buf *body)
{
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        buf_text(body, "use GET\n");
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    }
    if (strcmp(path, "/metrics") == 0) {
        metrics_render(m->metrics, m->health, body);
        return MHD_HTTP_OK;
    }
    bool liveness = strcmp(path, "/healthz") == 0;
    if (!liveness && strcmp(path, "/readyz") != 0) {
        buf_text(body, "the routes are /healthz, /readyz and /metrics\n");
        return MHD_HTTP_NOT_FOUND;
    }
    bool ok = liveness ? health_alive(m->health) : health_ready(m->health, body);
    buf_text(body, ok ? "ok\n" : liveness ? "the poll loop is stuck\n" : "");
    return ok ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
{
    (void)version;
    (void)upload;
    (void)state;
    *upload_size = 0;
    SCOPED_BUF(body);
    unsigned status = route(context, method, path, &body);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.len, body.data, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

struct monitor *monitor_start(const char *address, struct health *health, struct metrics *metrics,
                              struct error *err)
{
    struct listener listener;
    if (!listen_open(address, &listener, err))
        return NULL;
    struct monitor *m = mem_new(1, sizeof *m);
    m->health = health;
    m->metrics = metrics;
    m->daemon = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, m,
                                 MHD_OPTION_LISTEN_SOCKET, listener.socket, MHD_OPTION_CONNECTION_LIMIT, 64U,
                                 MHD_OPTION_CONNECTION_TIMEOUT, 10U, MHD_OPTION_END);
    if (!m->daemon) {
        error_set(err, ERROR_FATAL, "cannot serve HTTP on %s", listener.address);
        free(m);
        return NULL;
    }
    log_info("health and metrics are at http://%s/", listener.address);
    return m;
}

void monitor_stop(struct monitor *m)
{
    if (m)
        MHD_stop_daemon(m->daemon);
    free(m);
}
