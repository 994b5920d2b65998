#include "pg/client/db.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "pg/client/wire.h"

struct db {
    PGconn *conn;
    char *conninfo, *audit;
    struct buf application, schema;
    int64_t timeout_ms, read_limit_ms;
    unsigned connections;
    const char *copying; /* The `what` of the COPY under way. */
    bool starved;        /* The transaction gave up waiting for a lock. */
    bool hang_up;        /* The server is no longer the one to talk to. */
};

static bool check_conninfo(const char *conninfo, struct error *err)
{
    if (!conninfo || (!strchr(conninfo, '=') && !strstr(conninfo, "://")))
        return true;
    char *why = NULL;
    PQconninfoOption *options = PQconninfoParse(conninfo, &why);
    /* libpq's reason is dropped, since it quotes the string, password and all. */
    PQfreemem(why);
    PQconninfoFree(options);
    return options || error_set(err, ERROR_FATAL,
                                "-d is not a connection string that libpq reads; write "
                                "postgresql://USER@HOST:PORT/DBNAME or \"host=HOST dbname=DBNAME\"");
}

static bool check_name(struct slice name, struct error *err)
{
    bool plain = text_is_utf8(name);
    for (size_t i = 0; i < name.len; i++)
        plain &= (unsigned char)name.ptr[i] >= ' ' && name.ptr[i] != 0x7f;
    /* In a search path, "$user" names another schema even between quotes. */
    if (plain && name.len >= 1 && name.len <= 63 && !slice_starts(name, SLICE("pg_")) &&
        !slice_equal(name, SLICE("$user")))
        return true;
    return error_set(err, ERROR_FATAL,
                     "%s cannot name an audit; give -G 1 to 63 bytes of UTF-8, without control "
                     "characters, that do not start with pg_",
                     text_quote(name).text);
}

struct db *db_new(const char *conninfo, const char *audit, const char *task, struct error *err)
{
    if (!check_conninfo(conninfo, err) || !check_name(slice_of(audit), err))
        return NULL;
    struct db *db = mem_new(1, sizeof *db);
    db->conninfo = mem_string(slice_of(conninfo));
    db->audit = mem_string(slice_of(audit));
    db->timeout_ms = DB_DEFAULT_PATIENCE_MS;
    buf_printf(&db->application, "loopseal %s", task);
    buf_char(&db->schema, '"');
    for (const char *c = audit; *c; c++)
        buf_bytes(&db->schema, (char[]){*c, *c}, *c == '"' ? 2 : 1);
    buf_char(&db->schema, '"');
    buf_string(&db->schema);
    return db;
}

static void disconnect(struct db *db)
{
    PQfinish(db->conn);
    db->conn = NULL;
    db->copying = NULL;
    db->hang_up = false;
}

void db_free(struct db *db)
{
    if (!db)
        return;
    disconnect(db);
    free(db->conninfo);
    free(db->audit);
    buf_free(&db->application);
    buf_free(&db->schema);
    free(db);
}

const char *db_audit(const struct db *db)
{
    return db->audit;
}

const char *db_schema(const struct db *db)
{
    return db->schema.data;
}

struct db *db_from_settings(const struct db_settings *settings, const char *task, struct error *err)
{
    struct db *db = db_new(settings->conninfo, settings->audit, task, err);
    if (db)
        db->timeout_ms = settings->timeout_ms;
    return db;
}

void db_set_read_limit(struct db *db, int64_t ms)
{
    db->read_limit_ms = ms;
}

unsigned db_connections(const struct db *db)
{
    return db->connections;
}

void db_result_clear(PGresult **result)
{
    PQclear(*result);
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

static bool check_server(struct db *db, struct error *err)
{
    const char *encoding = PQparameterStatus(db->conn, "server_encoding");
    if (PQserverVersion(db->conn) < 140000)
        return error_set(err, ERROR_FATAL, "the server runs PostgreSQL %d; point -d at version 14 or later",
                         PQserverVersion(db->conn) / 10000);
    if (encoding && strcmp(encoding, "UTF8") != 0)
        return error_set(err, ERROR_FATAL,
                         "the database's encoding is %s; point -d at one made with "
                         "'createdb -E UTF8 -T template0'",
                         encoding);
    return true;
}

static bool connect_now(struct db *db, struct error *err)
{
    /* What stands before dbname is a default, and what stands after it is fixed. The keepalives find a
     * server that vanished without closing the connection. */
    static const char *const keys[] = {"connect_timeout",  "keepalives_idle",  "keepalives_interval",
                                       "keepalives_count", "tcp_user_timeout", "fallback_application_name",
                                       "dbname",           "client_encoding",  NULL};
    const char *values[] = {getenv("PGCONNECT_TIMEOUT") ? NULL : "5",
                            "10",
                            "5",
                            "4",
                            "30000",
                            buf_string(&db->application),
                            db->conninfo,
                            "UTF8",
                            NULL};
    db->conn = PQconnectdbParams(keys, values, 1);
    bool ok =
        PQstatus(db->conn) == CONNECTION_OK
            ? check_server(db, err)
            : error_set(err, ERROR_RETRY, "cannot connect to PostgreSQL (check -d and the PG* variables): %s",
                        PQerrorMessage(db->conn));
    if (!ok) {
        disconnect(db);
        return false;
    }
    PQsetNoticeProcessor(db->conn, ignore_notice, NULL);
    db->connections++;
    return true;
}

static bool state_is_among(const char *state, const char *prefixes)
{
    for (size_t len; *prefixes; prefixes += len + (prefixes[len] == ' ')) {
        len = strcspn(prefixes, " ");
        if (strncmp(state, prefixes, len) == 0)
            return true;
    }
    return false;
}

/* Only the primary message is reported: the detail and the context can quote a row. */
static bool fail(struct db *db, const PGresult *result, const char *what, struct error *err)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || !message || PQstatus(db->conn) != CONNECTION_OK) {
        db->hang_up = true;
        return error_set(err, ERROR_RETRY, "cannot %s: %s", what,
                         message ? message : PQerrorMessage(db->conn));
    }
    db->starved = strcmp(state, "55P03") == 0;
    db->hang_up = strcmp(state, "25006") == 0; /* A primary that has become a standby. */
    /* Connection, rollback, resources, operator and system; then a lock time-out, an idle time-out, a
     * standby, and a row that another worker inserted first. */
    if (state_is_among(state, "08 40 53 57 58 55P03 25P03 25006 23505"))
        return error_set(err, ERROR_RETRY, "cannot %s: %s", what, message);
    const char *remedy = state_is_among(state, "42501") ? "; grant the role that right, or use another"
                         : state_is_among(state, "3F000 42P01")
                             ? "; 'loopseal migrate' creates the audit's tables"
                             : "";
    return error_set(err, ERROR_FATAL, "cannot %s: %s%s", what, message, remedy);
}

static bool succeeded(const PGresult *result)
{
    return PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK;
}

bool db_script(struct db *db, const char *what, const char *sql, struct error *err)
{
    SCOPED_RESULT *result = PQexec(db->conn, sql);
    return succeeded(result) || fail(db, result, what, err);
}

static bool send_begin(struct db *db, enum db_mode mode, struct error *err)
{
    SCOPED_BUF(sql);
    buf_printf(&sql, "BEGIN ISOLATION LEVEL %s; SET LOCAL search_path = %s, pg_temp; SET LOCAL jit = off;",
               mode == DB_READ ? "REPEATABLE READ READ ONLY" : "READ COMMITTED", db_schema(db));
    if (mode == DB_READ && db->read_limit_ms)
        buf_printf(&sql, "SET LOCAL statement_timeout = %" PRId64, db->read_limit_ms);
    if (mode != DB_READ)
        buf_text(&sql, "SELECT set_config('synchronous_commit', 'on', true) "
                       "WHERE current_setting('synchronous_commit') = 'off';");
    /* A worker reaches every row by a key, and a young table's statistics would have it scan instead. */
    if (mode == DB_WORKER)
        buf_printf(&sql,
                   "SET LOCAL enable_seqscan = off; SET LOCAL statement_timeout = 0;"
                   "SET LOCAL lock_timeout = %" PRId64
                   "; SET LOCAL idle_in_transaction_session_timeout = %" PRId64 ";"
                   "SELECT pg_advisory_xact_lock_shared(" WORKER_MARK ", oid::integer) "
                   "FROM pg_namespace WHERE nspname = current_schema()",
                   db->timeout_ms / 3, db->timeout_ms);
    return db_script(db, "begin a transaction", buf_string(&sql), err);
}

bool db_begin(struct db *db, enum db_mode mode, struct error *err)
{
    db->starved = false;
    if (db->conn) {
        /* A connection that was closed while idle is no failure of this transaction. */
        struct error idle;
        if (send_begin(db, mode, &idle))
            return true;
        disconnect(db);
    }
    return connect_now(db, err) && send_begin(db, mode, err);
}

bool db_commit(struct db *db, struct error *err)
{
    SCOPED_RESULT *result = PQexec(db->conn, "COMMIT");
    if (!succeeded(result))
        return fail(db, result, "commit", err);
    return strcmp(PQcmdStatus(result), "COMMIT") == 0 ||
           error_set(err, ERROR_FATAL, "cannot commit: the transaction had already failed");
}

static void end_transaction(struct db *db)
{
    PGTransactionStatusType status = PQtransactionStatus(db->conn);
    struct error ignored;
    if (db->hang_up || db->copying || status == PQTRANS_ACTIVE || status == PQTRANS_UNKNOWN ||
        (status != PQTRANS_IDLE && !db_script(db, "roll back", "ROLLBACK", &ignored)))
        disconnect(db);
}

/* No time-out of the server's fires while it waits for a client in the middle of a COPY or a large message.
 * A worker frozen there would keep its locks for good, so whoever needs them ends its connection. */
static void evict_frozen_workers(struct db *db)
{
    static const char sql[] =
        "SELECT pg_terminate_backend(a.pid) FROM pg_locks l JOIN pg_stat_activity a ON a.pid = l.pid "
        "WHERE l.locktype = 'advisory' AND l.classid = " WORKER_MARK " AND l.objsubid = 2 "
        "AND l.objid = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()) "
        "AND a.datname = current_database() AND a.wait_event IN ('ClientRead', 'ClientWrite') "
        "AND a.state_change < clock_timestamp() - $1 * interval '1 millisecond'";
    struct error ignored;
    if (send_begin(db, DB_READ, &ignored)) {
        struct params p = {0};
        params_int(&p, db->timeout_ms);
        PQclear(db_query(db, "end a frozen worker's transaction", sql, &p, &ignored));
    }
    end_transaction(db);
}

void db_rollback(struct db *db)
{
    end_transaction(db);
    if (db->conn && db->starved)
        evict_frozen_workers(db);
    db->starved = false;
}

bool db_end(struct db *db, bool ok, struct error *err)
{
    if (ok && db_commit(db, err))
        return true;
    db_rollback(db);
    return false;
}

static bool send_query(struct db *db, const char *what, const char *sql, struct params *params,
                       struct error *err)
{
    const char *values[PARAMS_MAX] = {0};
    int lengths[PARAMS_MAX] = {0}, formats[PARAMS_MAX] = {0};
    int count = params ? params->count : 0;
    for (int i = 0; i < count; i++) {
        const struct buf *field = &params->fields[i];
        values[i] = wire_read32(field->data) < 0 ? NULL : field->data + 4;
        lengths[i] = (int)(field->len - 4);
        formats[i] = 1;
    }
    bool sent =
        PQsendQueryParams(db->conn, sql, count, params ? params->types : NULL, values, lengths, formats, 1);
    if (params)
        params_free(params);
    return sent || fail(db, NULL, what, err);
}

/* The last result of the statement under way, or NULL if it failed. */
static PGresult *finish(struct db *db, PGresult *result, const char *what, struct error *err)
{
    if (!succeeded(result)) {
        fail(db, result, what, err);
        PQclear(result);
        result = NULL;
    }
    for (PGresult *more; !db->hang_up && (more = PQgetResult(db->conn));)
        PQclear(more);
    return result;
}

PGresult *db_query(struct db *db, const char *what, const char *sql, struct params *params, struct error *err)
{
    return send_query(db, what, sql, params, err) ? finish(db, PQgetResult(db->conn), what, err) : NULL;
}

bool db_exec(struct db *db, const char *what, const char *sql, struct params *params, struct error *err)
{
    SCOPED_RESULT *result = db_query(db, what, sql, params, err);
    return result != NULL;
}

bool db_stream(struct db *db, const char *what, const char *sql, struct params *params,
               bool (*each)(void *context, const PGresult *row, struct error *err), void *context,
               struct error *err)
{
    if (!send_query(db, what, sql, params, err))
        return false;
    PQsetSingleRowMode(db->conn);
    PGresult *result;
    while (PQresultStatus(result = PQgetResult(db->conn)) == PGRES_SINGLE_TUPLE) {
        bool ok = each(context, result, err);
        PQclear(result);
        if (!ok)
            return false; /* db_rollback hangs up on the rest. */
    }
    SCOPED_RESULT *last = finish(db, result, what, err);
    return last != NULL;
}

static bool put(struct db *db, struct slice bytes, struct error *err)
{
    return PQputCopyData(db->conn, bytes.ptr, (int)bytes.len) == 1 || fail(db, NULL, db->copying, err);
}

bool db_copy_start(struct db *db, const char *what, const char *sql, struct error *err)
{
    SCOPED_RESULT *result = PQexec(db->conn, sql);
    if (PQresultStatus(result) != PGRES_COPY_IN)
        return fail(db, result, what, err);
    db->copying = what;
    return put(db, SLICE("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"), err);
}

bool db_copy_send(struct db *db, struct buf *rows, struct error *err)
{
    bool ok = rows->len == 0 || put(db, buf_slice(rows), err);
    rows->len = 0;
    return ok;
}

bool db_copy_finish(struct db *db, struct error *err)
{
    const char *what = db->copying;
    if (!put(db, SLICE("\377\377"), err))
        return false;
    if (PQputCopyEnd(db->conn, NULL) != 1)
        return fail(db, NULL, what, err);
    db->copying = NULL;
    SCOPED_RESULT *result = finish(db, PQgetResult(db->conn), what, err);
    return result != NULL;
}

bool db_copy(struct db *db, const char *what, const char *sql, struct buf *rows, struct error *err)
{
    return rows->len == 0 ||
           (db_copy_start(db, what, sql, err) && db_copy_send(db, rows, err) && db_copy_finish(db, err));
}
