/* pg/query/read.h: the scoped reads behind the command line and the HTTP API.
 *
 * Each runs within the caller's transaction. What is out of scope looks like what does not exist. A request
 * that cannot be answered as put is ERROR_INPUT, and the transaction stays usable. In a filter, zero selects
 * everything. A listing calls `each` with one item at a time, which lasts for the call; `each` may not use
 * the connection, and ends the listing with its error by returning false. */
#ifndef PG_QUERY_READ_H
#define PG_QUERY_READ_H

#include "core/session/session.h"
#include "pg/query/scope.h"
#include "pg/tables/entry.h"
#include "pg/tables/rejection.h"

/* Declares a listing's callback. */
#define EACH(type) bool (*each)(void *context, const type *, struct error *)

/* Paging by key: rows that arrive meanwhile neither repeat nor hide any that were there. */
struct page {
    int64_t cursor; /* 0, or the `next` of the page before. */
    int64_t limit;  /* 0 for no limit. */
    int64_t next;   /* Set by the listing: 0 after the last page. */
    int64_t count;  /* Set by the listing: the items given. */
};

/* Instants. `since` is inclusive and `until` is not; 0 is no bound. */
struct period {
    int64_t since, until;
};

/* Sessions */

struct session_view {
    int64_t id; /* session.id; 0 for no such session. */
    struct slice tenant, session_id;
    uint32_t record_count, advisory_count; /* In scope, and still stored. */
    int64_t last_event_at;                 /* Of the entries in scope, or INSTANT_NONE. */
    int64_t pruned_at;                     /* Or INSTANT_NONE. */

    bool whole; /* The scope has every layer. If not, the rest is zero, and null in JSON. */
    enum session_state state;
    bool split, redacted;
    struct slice task_id, intent;
};

struct session_filter {
    struct slice session_id, prefix; /* The whole name, or its start. */
    struct slice state, task_id;     /* These two need the whole tenant. */
    bool flagged;                    /* Only those with an advisory in scope. */
    struct period last_event;
    bool oldest_first;
};

/* Newest first, by when they were opened. */
MUST_CHECK bool read_sessions(struct db *db, const struct scope *scope, const struct session_filter *filter,
                              struct page *page, EACH(struct session_view), void *context, struct error *err);

/* Calls `each` with every session that passes the filter, a page at a time, so that it may use the
 * connection. */
MUST_CHECK bool read_each_session(struct db *db, const struct scope *scope,
                                  const struct session_filter *filter, EACH(struct session_view),
                                  void *context, struct error *err);

/* One session, with its texts in `arena`. ERROR_INPUT if several tenants in scope have one of that name. */
MUST_CHECK bool read_session(struct db *db, const struct scope *scope, struct slice session_id,
                             struct arena *arena, struct session_view *out, struct error *err);

/* Entries, of a session that was read with the same scope. A pruned one has none. */

struct entry_view {
    /* Within a layer, its refs are those that name something in the layer, and its leaf and its place in
     * Kafka are withheld. */
    struct entry entry;
    bool whole;
    bool prev_hash_hidden; /* It names no record in the layer; the event has zeros for it. */
};

struct entry_filter {
    struct slices ids; /* Records and rules with these ids, conflicts too, and records of these claim: ids. */
    bool no_prose;
};

/* By position, which is also the cursor. */
MUST_CHECK bool read_entries(struct db *db, const struct scope *scope, const struct session_view *session,
                             const struct entry_filter *filter, struct page *page, EACH(struct entry_view),
                             void *context, struct error *err);

/* Advisories */

struct advisory_filter {
    int64_t session; /* session_view.id */
    struct slice session_id, check, severity, agent_id;
    struct slice decision_hash; /* In hex. */
    struct period stored;
    bool oldest_first;
};

/* Newest first, by when they were stored. */
MUST_CHECK bool read_advisories(struct db *db, const struct scope *scope,
                                const struct advisory_filter *filter, struct page *page,
                                EACH(struct advisory), void *context, struct error *err);

/* Seals, which need the whole tenant. */

struct seal_view {
    struct seal seal;
    int64_t ledger_index; /* -1 until the ledger has it. */
};

/* By session, the last opened first. */
MUST_CHECK bool read_seals(struct db *db, const struct scope *scope, struct page *page,
                           EACH(struct seal_view), void *context, struct error *err);

/* out->seal.v is 0 if the session has none. Its names are those of *session. */
MUST_CHECK bool read_seal(struct db *db, const struct scope *scope, const struct session_view *session,
                          struct seal_view *out, struct error *err);

/* Rejections, which need the whole tenant; those without a tenant need all tenants. */

struct rejection_filter {
    struct slice session_id, code;
    struct period stored;
    bool no_payload; /* Leave the payload absent. */
    bool oldest_first;
};

/* Newest first, by when they were stored. */
MUST_CHECK bool read_rejections(struct db *db, const struct scope *scope,
                                const struct rejection_filter *filter, struct page *page,
                                EACH(struct rejection), void *context, struct error *err);

#endif
