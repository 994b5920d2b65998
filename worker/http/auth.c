#include "worker/http/auth.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "worker/os/log.h"
#include "worker/os/system.h"
#include "worker/os/thread.h"

enum {
    MINUTE_US = 60000000,
};

struct auth {
    struct auth_settings settings;
    struct stat seen; /* The file, before it was last read. */
    bool watched;     /* False for a pipe, which can be read only once. */
    bool check_host;

    struct guard guard; /* For what follows. */
    struct tokens tokens;
    /* When each token's bucket will be full again. Without tokens, all callers share the first. */
    int64_t *full_at_us;
};

static bool load(struct auth *a, struct error *err)
{
    struct tokens fresh = {0};
    bool ok = !a->settings.tokens_path || tokens_read(a->settings.tokens_path, &fresh, err);
    guard_lock(&a->guard);
    tokens_free(&a->tokens);
    free(a->full_at_us);
    a->tokens = fresh;
    a->full_at_us = mem_new(fresh.list.count + 1, sizeof *a->full_at_us);
    guard_unlock(&a->guard);
    return ok;
}

struct auth *auth_new(const struct auth_settings *settings, struct error *err)
{
    struct auth *a = mem_new(1, sizeof *a);
    a->settings = *settings;
    a->watched =
        settings->tokens_path && stat(settings->tokens_path, &a->seen) == 0 && S_ISREG(a->seen.st_mode);
    guard_init(&a->guard);
    if (!load(a, err)) {
        auth_free(a);
        return NULL;
    }
    if (settings->tokens_path && a->tokens.list.count == 0)
        log_warning("%s holds no token, so every request is refused; 'loopseal token' adds one",
                    settings->tokens_path);
    return a;
}

void auth_free(struct auth *a)
{
    if (!a)
        return;
    tokens_free(&a->tokens);
    free(a->full_at_us);
    guard_destroy(&a->guard);
    free(a);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
           a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

void auth_refresh(struct auth *a)
{
    struct stat now;
    if (!a->watched)
        return;
    if (stat(a->settings.tokens_path, &now) != 0)
        now = (struct stat){0};
    if (same_file(&now, &a->seen))
        return;
    a->seen = now;
    struct error err;
    if (load(a, &err))
        log_info("read the tokens again: %zu in all", a->tokens.list.count);
    else
        log_error("no token is valid until this is mended: %s", err.message);
}

/* A token bucket that holds a minute's requests. */
static bool spend(int64_t *full_at_us, int64_t per_minute)
{
    if (per_minute == 0)
        return true;
    int64_t now = system_us();
    int64_t after = (*full_at_us > now ? *full_at_us : now) + MINUTE_US / per_minute;
    if (after - now > MINUTE_US)
        return false;
    *full_at_us = after;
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

unsigned auth_admit(struct auth *a, const struct http_request *r, struct arena *arena, struct token *caller,
                    struct error *err)
{
    *caller = (struct token){.scope = a->settings.open_scope};
    guard_lock(&a->guard);
    const struct token *token = tokens_find(&a->tokens, bearer_of(http_header(r, "Authorization")));
    bool known = token || !a->settings.tokens_path;
    bool allowed =
        known && spend(&a->full_at_us[token ? token - a->tokens.list.items : 0], a->settings.per_minute);
    if (token)
        *caller = token_copy(token, arena);
    guard_unlock(&a->guard);

    if (!known) {
        error_set(err, ERROR_INPUT, "send a valid token as 'Authorization: Bearer TOKEN'");
        return 401;
    }
    if (token && caller->write != a->settings.write) {
        error_set(err, ERROR_INPUT, "%s",
                  caller->write ? "this token is for writing, and reads nothing"
                                : "this token only reads; 'loopseal token --write' makes one that writes");
        return 403;
    }
    if (allowed)
        return 0;
    error_set(err, ERROR_RETRY, "the limit is %" PRId64 " requests a minute; slow down",
              a->settings.per_minute);
    return 429;
}

bool auth_listen(struct auth *a, const char *address, struct listener *out, struct error *err)
{
    if (!listen_open(address, !a->settings.tokens_path, out, err))
        return false;
    a->check_host = out->loopback || a->settings.hosts.count > 0;
    return true;
}

/* For HOST or HOST:PORT. It never asks DNS, since a name that is made to resolve to loopback is the attack.
 */
static bool knows_host(const char *authority, struct slices others)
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

bool auth_check_host(const struct auth *a, const struct http_request *r, struct error *err)
{
    const char *host = http_header(r, "Host");
    return !a->check_host || (host && knows_host(host, a->settings.hosts)) ||
           error_set(err, ERROR_INPUT, "the Host header is %s; use localhost, or name it in --allow-host",
                     text_quote(slice_of(host)).text);
}
