#include "worker/run/health/health_server.h"

#include "worker/http/probes.h"

struct monitor {
    struct health *health;
    struct metrics *metrics;
    struct probes probes;
    struct http_server *server;
};

static bool alive(void *context, struct buf *why)
{
    const struct monitor *m = context;
    bool ok = health_alive(m->health);
    buf_text(why, ok ? "" : "the poll loop is stuck\n");
    return ok;
}

static bool ready(void *context, struct buf *why)
{
    const struct monitor *m = context;
    return health_ready(m->health, why);
}

static void render(void *context, struct buf *out)
{
    const struct monitor *m = context;
    metrics_render(m->metrics, m->health, out);
}

struct monitor *monitor_start(const char *address, struct health *health, struct metrics *metrics,
                              struct error *err)
{
    struct monitor *m = mem_new(1, sizeof *m);
    *m = (struct monitor){health, metrics, {alive, ready, render, m}, NULL};
    m->server = probes_start(address, &m->probes, err);
    if (m->server)
        return m;
    free(m);
    return NULL;
}

void monitor_stop(struct monitor *m)
{
    if (m)
        http_server_stop(m->server);
    free(m);
}
