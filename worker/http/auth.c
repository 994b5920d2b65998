#include "worker/http/auth.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#include "worker/http/tokens.h"
#include "worker/os/log.h"
#include "worker/os/system.h"
#include "worker/os/thread.h"

enum {
    MINUTE_US = 60000000,
};

struct auth {
    struct auth_settings settings;
    struct stat seen; /* The file, before it was last read. */
    bool watched;     /* A pipe can be read only once. */

    struct guard guard; /* For what follows. */
    struct tokens tokens;
    /* When each token's allowance will be whole again. Without tokens, all callers share the first. */
    int64_t *whole_at_us;
};

static bool load(struct auth *g, struct error *err)
{
    struct tokens fresh = {0};
    bool ok = !g->settings.tokens_path || tokens_read(g->settings.tokens_path, &fresh, err);
    guard_lock(&g->guard);
    tokens_free(&g->tokens);
    free(g->whole_at_us);
    g->tokens = fresh;
    g->whole_at_us = mem_new(fresh.list.count + 1, sizeof *g->whole_at_us);
    guard_unlock(&g->guard);
    return ok;
}

struct auth *auth_new(const struct auth_settings *settings, struct error *err)
{
    struct auth *g = mem_new(1, sizeof *g);
    g->settings = *settings;
    g->watched =
        settings->tokens_path && stat(settings->tokens_path, &g->seen) == 0 && S_ISREG(g->seen.st_mode);
    guard_init(&g->guard);
    if (!load(g, err)) {
        auth_free(g);
        return NULL;
    }
    if (settings->tokens_path && g->tokens.list.count == 0)
        log_warning("%s holds no token, so nobody can read; 'loopseal token' adds one",
                    settings->tokens_path);
    return g;
}

void auth_free(struct auth *g)
{
    if (!g)
        return;
    tokens_free(&g->tokens);
    free(g->whole_at_us);
    guard_destroy(&g->guard);
    free(g);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
           a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

void auth_refresh(struct auth *g)
{
    struct stat now;
    if (!g->watched)
        return;
    if (stat(g->settings.tokens_path, &now) != 0)
        now = (struct stat){0};
    if (same_file(&now, &g->seen))
        return;
    g->seen = now;
    struct error err;
    if (load(g, &err))
        log_info("read the tokens again: %zu in all", g->tokens.list.count);
    else
        log_error("no token is valid until this is mended: %s", err.message);
}

/* A leaky bucket that holds a minute's requests. */
static bool spend(int64_t *whole_at_us, int64_t per_minute)
{
    if (per_minute == 0)
        return true;
    int64_t now = system_us();
    int64_t after = (*whole_at_us > now ? *whole_at_us : now) + MINUTE_US / per_minute;
    if (after - now > MINUTE_US)
        return false;
    *whole_at_us = after;
    return true;
}

static struct slice bearer_of(const char *authorization)
{
    static const char scheme[] = "Bearer ";
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return SLICE("");
    const char *secret = authorization + strlen(scheme);
    return slice_of(secret + strspn(secret, " "));
}

bool auth_admit(struct auth *g, const char *authorization, struct request *c)
{
    guard_lock(&g->guard);
    const struct token *token = tokens_find(&g->tokens, bearer_of(authorization));
    bool known = token || !g->settings.tokens_path;
    bool allowed =
        known && spend(&g->whole_at_us[token ? token - g->tokens.list.items : 0], g->settings.per_minute);
    if (token) {
        c->caller = arena_copy(&c->arena, token->name);
        c->granted = (struct scope){.tenant = arena_copy(&c->arena, token->scope.tenant),
                                    .layer = arena_copy(&c->arena, token->scope.layer),
                                    .all_tenants = token->scope.all_tenants};
    } else if (known) {
        c->granted = g->settings.open_scope;
    }
    guard_unlock(&g->guard);

    if (!known)
        return request_refuse(c, REFUSE_UNAUTHORIZED, "send a valid token as 'Authorization: Bearer TOKEN'");
    return allowed || request_refuse(c, REFUSE_RATE, "the limit is %" PRId64 " requests a minute; slow down",
                                     g->settings.per_minute);
}

bool auth_knows_host(const char *authority, struct slices others)
{
    char host[256];
    size_t len = strlen(authority);
    const char *colon = strrchr(authority, ':');
    if (colon && colon[1 + strspn(colon + 1, "0123456789")] == '\0')
        len = (size_t)(colon - authority);
    if (len >= sizeof host)
        return false;
    memcpy(host, authority, len);
    host[len] = '\0';

    for (size_t i = 0; i < others.count; i++)
        if (others.items[i].len == len && strncasecmp(host, others.items[i].ptr, len) == 0)
            return true;
    uint8_t address[4];
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
           (inet_pton(AF_INET, host, address) == 1 && address[0] == 127);
}
