#include <inttypes.h>

#include "pg/client/connection.h"

static void defer_step(struct db *db, const char *sql, struct params *params)
{
    db_defer(db, "begin a transaction", sql, params, NULL, NULL);
}

/* SET takes no parameters. Unlike set_config, it leaves the snapshot to the first query. */
static void defer_set(struct db *db, const char *name, const char *value)
{
    SCOPED_BUF(sql);
    buf_printf(&sql, "SET LOCAL %s = %s", name, value);
    defer_step(db, buf_string(&sql), NULL);
}

static void defer_begin(struct db *db, enum db_mode mode)
{
    /* A worker reaches every row by a key, and a young table's statistics would have it scan instead. */
    static const char worker_settings[] =
        "SELECT set_config('enable_seqscan', 'off', true), set_config('enable_hashjoin', 'off', true), "
        "set_config('enable_mergejoin', 'off', true), set_config('statement_timeout', '0', true), "
        "set_config('lock_timeout', ($1 / 3)::text, true), "
        "set_config('idle_in_transaction_session_timeout', $1::text, true)";
    static const char worker_lock[] = "SELECT pg_advisory_xact_lock_shared(" WORKER_MARK ", oid::integer) "
                                      "FROM pg_namespace WHERE nspname = current_schema()";
    static const char durable[] = "SELECT set_config('synchronous_commit', 'on', true) "
                                  "WHERE current_setting('synchronous_commit') = 'off'";
    db->lock_timed_out = db->wait_canceled = db->failed = false;
    defer_step(db,
               mode == DB_READ ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
                               : "BEGIN ISOLATION LEVEL READ COMMITTED",
               NULL);
    SCOPED_BUF(value);
    buf_printf(&value, "%s, pg_temp", db_schema(db));
    defer_set(db, "search_path", buf_string(&value));
    defer_set(db, "jit", "off");
    if (mode != DB_READ) {
        defer_step(db, durable, NULL);
    } else if (db->read_limit_ms) {
        value.len = 0;
        buf_printf(&value, "%" PRId64, db->read_limit_ms);
        defer_set(db, "statement_timeout", buf_string(&value));
    }
    if (mode == DB_WORKER) {
        struct params p = {0};
        params_int(&p, db->timeout_ms);
        defer_step(db, worker_settings, &p);
        defer_step(db, worker_lock, NULL);
    }
}

/* The first read finds the server's last message, and the second the end of the stream. */
static bool is_closed(const struct db *db)
{
    for (int reads = 0; reads < 2; reads++)
        if (!PQconsumeInput(db->conn))
            return true;
    return false;
}

bool db_begin(struct db *db, enum db_mode mode, struct error *err)
{
    /* A connection that was closed while idle is no failure of this transaction. */
    if (db->conn && !is_closed(db)) {
        struct error idle;
        defer_begin(db, mode);
        if (mode == DB_WORKER || db_wait(db, &idle))
            return true;
    }
    db_disconnect(db);
    if (!db_connect(db, err))
        return false;
    defer_begin(db, mode);
    return mode == DB_WORKER || db_wait(db, err);
}

/* A commit waits for the standbys only if its transaction wrote to the log. They apply the log in order, so
 * they then have every commit that this transaction could see. */
void db_defer_standby_wait(struct db *db)
{
    db_defer(db, "wait for the standby",
             "SELECT pg_logical_emit_message(true, 'loopseal', '') WHERE " DB_HAS_STANDBY
             " AND NOT pg_is_in_recovery()",
             NULL, NULL, NULL);
}

bool db_commit(struct db *db, struct error *err)
{
    SCOPED_RESULT *result = db_query(db, "commit", "COMMIT", NULL, err);
    if (!result)
        return false;
    if (db->wait_canceled)
        return error_set(err, ERROR_RETRY, "cannot commit: the wait for a synchronous standby was canceled");
    return strcmp(PQcmdStatus(result), "COMMIT") == 0 ||
           error_set(err, ERROR_FATAL, "cannot commit: the transaction had already failed");
}

static void end_transaction(struct db *db)
{
    PGTransactionStatusType status = PQtransactionStatus(db->conn);
    struct error ignored;
    if (db->hang_up || db->failed || db->copying || db->deferred.count || status == PQTRANS_ACTIVE ||
        status == PQTRANS_UNKNOWN ||
        (status != PQTRANS_IDLE && !db_script(db, "roll back", "ROLLBACK", &ignored)))
        db_disconnect(db);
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
    struct params p = {0};
    params_int(&p, db->timeout_ms);
    defer_begin(db, DB_READ);
    PQclear(db_query(db, "end a frozen worker's transaction", sql, &p, &ignored));
    end_transaction(db);
}

void db_rollback(struct db *db)
{
    end_transaction(db);
    if (db->conn && db->lock_timed_out)
        evict_frozen_workers(db);
    db->lock_timed_out = false;
}

bool db_end(struct db *db, bool ok, struct error *err)
{
    if (ok && db_commit(db, err))
        return true;
    db_rollback(db);
    return false;
}
