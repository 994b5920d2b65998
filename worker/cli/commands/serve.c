/* worker/cli/commands/serve.c: the web page and its read-only API. */
#include <signal.h>
#include <unistd.h>

#include "core/base/text.h"
#include "worker/cli/reading.h"
#include "worker/os/log.h"
#include "worker/serve/server.h"

enum {
    TEND_MS = 250,
    DAY_MS = 86400000,
};

static const struct option options[] = {
    {.name = "listen", .value = "ADDR:PORT", .fallback = "127.0.0.1:8080", .help = "where to serve"},
    {.name = "tokens", .value = "FILE", .help = "ask for one of these bearer tokens; needed beyond loopback"},
    {.name = "allow-host", .value = "NAME,...", .help = "also answer to these names in the Host header"},
    {.name = "request-timeout",
     .value = "DURATION",
     .fallback = "30s",
     .help = "how long an answer may take"},
    {.name = "rate-limit",
     .value = "N",
     .fallback = "1200",
     .help = "API requests a minute for each token, or 0 for any number"},
    {.name = "max-connections", .value = "N", .fallback = "256", .help = "HTTP connections at one time"},
    {.name = "db-connections",
     .value = "N",
     .fallback = "4",
     .help = "connections to PostgreSQL, and so reads at one time"},
    {0},
};

static bool refuse_exposure(const struct args *args, struct error *err)
{
    return error_set(
        err, ERROR_FATAL,
        "--listen is %s, which is not loopback, so it needs --tokens FILE; 'loopseal token' makes one",
        text_quote(slice_of(args_text(args, "listen"))).text);
}

static bool read_access(const struct args *args, struct auth_settings *access, struct error *err)
{
    *access = (struct auth_settings){.tokens_path = args_text(args, "tokens")};
    if (!args_int(args, "rate-limit", 0, 1000000, &access->per_minute, err))
        return false;
    if (access->tokens_path) {
        for (const struct option *o = scope_options; o->name; o++)
            if (args_given(args, o->name))
                return error_set(err, ERROR_FATAL,
                                 "--%s cannot go with --tokens: each token has its own scope", o->name);
        return true;
    }
    /* Judged by its name first, so that no other address is open even for a moment. */
    const char *listen = args_text(args, "listen");
    const char *colon = strrchr(listen, ':');
    if (colon && colon != listen && !auth_knows_host(listen, (struct slices){0}))
        return refuse_exposure(args, err);
    return reading_scope(args, &access->open_scope, err);
}

static bool read_limits(const struct args *args, struct web_settings *web, int64_t *reader_pool,
                        struct error *err)
{
    int64_t connections = 0;
    if (!args_duration(args, "request-timeout", &web->timeout_ms, err) ||
        !args_int(args, "max-connections", 1, 10000, &connections, err) ||
        !args_int(args, "db-connections", 1, 256, reader_pool, err))
        return false;
    web->max_connections = (unsigned)connections;
    return (web->timeout_ms > 0 && web->timeout_ms <= DAY_MS) ||
           error_set(err, ERROR_FATAL, "--request-timeout must be from 1ms to 24h");
}

/* A wrong audit is an error now. An outage is not: the page says so until it ends. */
static bool probe_audit(const struct args *args, struct error *err)
{
    SCOPED_ARENA(arena);
    struct audit audit;
    struct db *db = common_open_audit(args, &arena, &audit, err);
    if (!db && err->code != ERROR_RETRY)
        return false;
    if (!db)
        log_warning("%s", err->message);
    db_free(db);
    *err = (struct error){0};
    return true;
}

static bool serve(const struct args *args, const struct web_settings *web, const sigset_t *stop,
                  struct error *err)
{
    struct listener listener;
    if (!listen_open(args_text(args, "listen"), &listener, err))
        return false;
    if (!listener.loopback && !args_text(args, "tokens")) {
        close(listener.socket);
        return refuse_exposure(args, err);
    }
    struct web_server *server = web_start(web, &listener, err);
    if (!server)
        return false;
    log_info("serving http://%s/", listener.address);
    while (sigtimedwait(stop, NULL, &(struct timespec){.tv_nsec = TEND_MS * 1000000L}) < 0)
        web_tend(server);
    log_info("stopping");
    web_stop(server);
    return true;
}

static enum status run(const struct args *args, struct error *err)
{
    SCOPED_ARENA(arena);
    struct auth_settings access;
    struct web_settings web = {.hosts = args_list(args, "allow-host", &arena)};
    int64_t reader_count = 0;
    if (!flags_log(args, err) || !read_access(args, &access, err) ||
        !read_limits(args, &web, &reader_count, err))
        return STATUS_FAILED;
    web.auth = auth_new(&access, err);
    if (!web.auth || !probe_audit(args, err)) {
        auth_free(web.auth);
        return STATUS_FAILED;
    }

    /* Blocked before any thread starts, so that only sigtimedwait takes them. */
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGINT);
    sigaddset(&stop, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    (void)signal(SIGPIPE, SIG_IGN);

    web.reader_pool = reader_pool_start(args_text(args, "database"), args_text(args, "audit"),
                                        (size_t)reader_count, web.timeout_ms, err);
    bool ok = web.reader_pool && serve(args, &web, &stop, err);
    auth_free(web.auth);
    if (web.reader_pool) {
        reader_pool_close(web.reader_pool);
        /* It only reads, so nothing is lost; but exit handlers must not run beside it. */
        if (!reader_pool_free(web.reader_pool)) {
            log_warning("leaving a read that the database has not answered");
            _exit(STATUS_CLEAN);
        }
    }
    return ok ? STATUS_CLEAN : STATUS_FAILED;
}

const struct command command_serve = {
    .name = "serve",
    .group = GROUP_READ,
    .summary = "serve the web page and its read-only API",
    .description =
        "Serves a page that draws each session's argument, shows its records, verifies its seal and hands "
        "out proofs, and the JSON API behind it under /v1/. It only reads, and fetches nothing from "
        "elsewhere.\n\nOn loopback it needs no token, and shows the scope of --tenant, --layer or "
        "--all-tenants. Any other address needs --tokens, where each token has a scope of its own. It "
        "speaks plain HTTP, so put a proxy with TLS before it there.",
    .example = "loopseal serve --all-tenants",
    .options = {database_options, options, scope_options, log_options},
    .run = run,
};
