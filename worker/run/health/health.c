#include "worker/run/health/health.h"

#include "core/base/text.h"
#include "worker/os/log.h"
#include "worker/os/system.h"
#include "worker/os/thread.h"

enum {
    REPEAT_MS = 60000,
    REPEAT_CHANGED_MS = 5000,
    STUCK_MS = 120000,
};

struct health {
    struct guard guard;
    int64_t beat_ms;
    bool joined;
    struct {
        bool failing;
        struct error failure, logged;
        int64_t since_ms, logged_ms;
    } parts[PART_COUNT];
};

struct health *health_new(void)
{
    struct health *h = mem_new(1, sizeof *h);
    guard_init(&h->guard);
    h->beat_ms = system_ms();
    return h;
}

void health_free(struct health *h)
{
    guard_destroy(&h->guard);
    free(h);
}

const char *health_part_name(enum part part)
{
    static const char *const names[PART_COUNT] = {"kafka",      "group", "fetch",      "registry", "database",
                                                  "advisories", "seals", "rejections", "ledger"};
    return names[part];
}

void health_report(struct health *h, enum part part, const struct error *failure)
{
    int64_t now = system_ms();
    guard_lock(&h->guard);
    __typeof__(h->parts[0]) *p = &h->parts[part];
    if (failure) {
        int64_t pause = strcmp(p->logged.message, failure->message) == 0 ? REPEAT_MS : REPEAT_CHANGED_MS;
        if (!p->failing || now - p->logged_ms >= pause) {
            log_warning("%s: %s; retrying", health_part_name(part), failure->message);
            p->logged = *failure;
            p->logged_ms = now;
        }
        p->since_ms = p->failing ? p->since_ms : now;
        p->failure = *failure;
    } else if (p->failing) {
        log_info("%s: working again after %.1f s", health_part_name(part),
                 (double)(now - p->since_ms) / 1000);
    }
    p->failing = failure != NULL;
    guard_unlock(&h->guard);
}

void health_note(struct health *h, enum part part, const struct error *failure)
{
    guard_lock(&h->guard);
    h->parts[part].failing = failure != NULL;
    if (failure)
        h->parts[part].failure = *failure;
    guard_unlock(&h->guard);
}

bool health_failing(struct health *h, enum part part)
{
    guard_lock(&h->guard);
    bool failing = h->parts[part].failing;
    guard_unlock(&h->guard);
    return failing;
}

void health_heartbeat(struct health *h, bool joined)
{
    guard_lock(&h->guard);
    h->beat_ms = system_ms();
    h->joined = joined;
    guard_unlock(&h->guard);
}

bool health_alive(struct health *h)
{
    guard_lock(&h->guard);
    bool alive = system_ms() - h->beat_ms < STUCK_MS;
    guard_unlock(&h->guard);
    return alive;
}

bool health_ready(struct health *h, struct buf *reasons)
{
    size_t start = reasons->len;
    guard_lock(&h->guard);
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (h->parts[part].failing) {
            buf_printf(reasons, "%s: ", health_part_name(part));
            text_add_visible(reasons, slice_of(h->parts[part].failure.message));
            buf_char(reasons, '\n');
        }
    }
    if (!h->joined && reasons->len == start)
        buf_text(reasons, "group: joining\n");
    guard_unlock(&h->guard);
    return reasons->len == start;
}
