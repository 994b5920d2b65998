#include "worker/serve/server.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/base/text.h"
#include "worker/http/deadlines.h"
#include "worker/os/log.h"
#include "worker/os/system.h"
#include "worker/serve/api.h"
#include "worker/serve/assets.h"

enum {
    REQUEST_BYTES = 32 << 10, /* For the request's line and headers, and the answer's headers. */
    REQUEST_MS = 10000,       /* For a whole request to arrive, unless the time-out is shorter. */
    FLUSH_MS = 1000,          /* For the last answers to leave, when the server stops. */
};

struct web_server {
    struct web_settings settings;
    bool check_host;
    int64_t request_ms;
    struct deadlines deadlines;
    atomic_uint under_way; /* Requests whose answer has not left yet. */
    struct MHD_Daemon *daemon;
};

/* Trusted Types with no policy make the browser refuse innerHTML and its like, whatever the scripts do. */
static const char *const common_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
     "trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static const char *header_of(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static struct deadline *deadline_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static enum MHD_Result keep_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      size_t name_len, const char *value, size_t value_len)
{
    (void)kind;
    struct request *c = context;
    if (name_len > 0)
        VEC_PUSH(c->parameters, (struct parameter){arena_copy(&c->arena, (struct slice){name, name_len}),
                                                   arena_copy(&c->arena, (struct slice){value, value_len})});
    return MHD_YES;
}

static bool check_request(const struct web_server *s, struct MHD_Connection *connection, const char *method,
                          struct request *c)
{
    const char *host = header_of(connection, MHD_HTTP_HEADER_HOST);
    const char *length = header_of(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (s->check_host && !(host && auth_knows_host(host, s->settings.hosts)))
        return request_refuse(c, REFUSE_HOST,
                              "the Host header is %s; use localhost, or name it in --allow-host",
                              text_quote(slice_of(host)).text);
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return request_refuse(c, REFUSE_METHOD, "this server only reads; use GET");
    if ((length && strcmp(length, "0") != 0) || header_of(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING))
        return request_refuse(c, REFUSE_BODY, "a request has no body");
    return true;
}

static void answer_asset(struct request *c, const char *path)
{
    struct slice file = asset_find(path, &c->content_type);
    if (file.ptr)
        buf_add(&c->body, file);
    else
        request_refuse(c, REFUSE_NOT_FOUND, "there is nothing here; the page is at / and the API under /v1/");
}

/* The query stays out of the log: it holds ids, and may hold a token that was put there by mistake. */
static struct request *answer_api(struct web_server *s, struct MHD_Connection *connection, const char *path,
                                  struct request *c)
{
    int64_t start = system_ms();
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, keep_parameter, c);
    bool ready = auth_admit(s->settings.auth, header_of(connection, MHD_HTTP_HEADER_AUTHORIZATION), c) &&
                 api_prepare(c, path);
    struct quoted caller = text_quote(c->caller.ptr ? c->caller : SLICE("-"));
    if (ready)
        c = reader_pool_answer(s->settings.reader_pool, c);
    log_at(c->status == MHD_HTTP_GATEWAY_TIMEOUT ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
           "%s: %u in %" PRId64 " ms, token %s", text_quote(slice_of(path)).text, c->status,
           system_ms() - start, caller.text);
    return c;
}

static bool add_headers(struct MHD_Response *response, const struct request *c)
{
    static const struct {
        unsigned status;
        const char *name, *value;
    } by_status[] = {
        {MHD_HTTP_UNAUTHORIZED, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer realm=\"loopseal\""},
        {MHD_HTTP_METHOD_NOT_ALLOWED, MHD_HTTP_HEADER_ALLOW, "GET, HEAD"},
        {MHD_HTTP_TOO_MANY_REQUESTS, MHD_HTTP_HEADER_RETRY_AFTER, "5"},
        {MHD_HTTP_SERVICE_UNAVAILABLE, MHD_HTTP_HEADER_RETRY_AFTER, "5"},
    };
    bool ok = MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, c->content_type);
    for (size_t i = 0; i < COUNT_OF(common_headers); i++)
        ok = ok && MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]);
    for (size_t i = 0; i < COUNT_OF(by_status); i++)
        if (by_status[i].status == c->status)
            ok = ok && MHD_add_response_header(response, by_status[i].name, by_status[i].value);
    return ok;
}

/* Releases the call. */
static enum MHD_Result respond(struct MHD_Connection *connection, struct request *c)
{
    enum MHD_Result result = MHD_NO;
    struct MHD_Response *response =
        MHD_create_response_from_buffer(c->body.len, c->body.data, MHD_RESPMEM_MUST_FREE);
    if (response) {
        c->body = (struct buf){0};
        if (add_headers(response, c))
            result = MHD_queue_response(connection, c->status, response);
        MHD_destroy_response(response);
    }
    request_free(c);
    return result;
}

/* Called once with the headers, and again when the request is whole. An answer to the first call closes the
 * connection, which suits a request whose body must not be read. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, /* NOLINT(readability-non-const-parameter) */
                                  void **begun)
{
    (void)version;
    (void)upload;
    (void)upload_size;
    struct web_server *s = context;
    struct request *c = request_new();
    if (!*begun) {
        *begun = s;
        s->under_way++;
        if (!check_request(s, connection, method, c))
            return respond(connection, c);
        request_free(c);
        return MHD_YES;
    }
    /* One time-out to make the answer, and one for the client to take it. */
    deadline_renew(&s->deadlines, deadline_of(connection), 2 * s->settings.timeout_ms + FLUSH_MS);
    if (slice_starts(slice_of(path), SLICE("/v1/")))
        c = answer_api(s, connection, path, c);
    else
        answer_asset(c, path);
    return respond(connection, c);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **begun,
                         enum MHD_RequestTerminationCode how)
{
    (void)how;
    struct web_server *s = context;
    if (*begun)
        s->under_way--;
    *begun = NULL;
    deadline_renew(&s->deadlines, deadline_of(connection), s->request_ms);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **deadline,
                          enum MHD_ConnectionNotificationCode event)
{
    struct web_server *s = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *deadline = deadline_begin(&s->deadlines, socket, s->request_ms);
    } else {
        deadline_end(&s->deadlines, *deadline);
    }
}

struct web_server *web_start(const struct web_settings *settings, const struct listener *listener,
                             struct error *err)
{
    struct web_server *s = mem_new(1, sizeof *s);
    s->settings = *settings;
    s->check_host = listener->loopback || settings->hosts.count > 0;
    s->request_ms = settings->timeout_ms < REQUEST_MS ? settings->timeout_ms : REQUEST_MS;
    deadlines_init(&s->deadlines);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener->socket, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, settings->max_connections, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, s},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, s},
        {MHD_OPTION_END, 0, NULL},
    };
    s->daemon = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC,
                                 0, NULL, NULL, on_request, s, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (s->daemon)
        return s;
    error_set(err, ERROR_FATAL, "cannot start the HTTP server on %s", listener->address);
    deadlines_destroy(&s->deadlines);
    free(s);
    return NULL;
}

void web_tend(struct web_server *s)
{
    deadlines_enforce(&s->deadlines);
    auth_refresh(s->settings.auth);
}

void web_stop(struct web_server *s)
{
    MHD_socket socket = MHD_quiesce_daemon(s->daemon);
    reader_pool_close(s->settings.reader_pool);
    for (int64_t end = system_ms() + FLUSH_MS; s->under_way > 0 && system_ms() < end;)
        system_sleep_ms(10);
    MHD_stop_daemon(s->daemon);
    if (socket != MHD_INVALID_SOCKET)
        close(socket);
    deadlines_destroy(&s->deadlines);
    free(s);
}
