/* pg/query/finalize_query.h: what `finalize` asks of the store. It only reads: a session is closed by an
 * event on the topic, so that a replay agrees. All calls are within a transaction. */
#ifndef PG_QUERY_FINALIZE_QUERY_H
#define PG_QUERY_FINALIZE_QUERY_H

#include "core/session/session.h"
#include "pg/client/db.h"
#include "pg/client/row.h"
#include "pg/query/scope.h"

/* A session to be closed. */
struct finalize_target {
    struct slice tenant, session_id;
    enum session_state state;
    uint32_t record_count;
    int64_t last_event_at;
    struct slices required; /* Of the finalize that it is waiting on. */
    struct origin sent;     /* At first the partition of its first entry, or -1; then where the event went. */
};

struct finalize_targets {
    struct finalize_target *items;
    size_t count, capacity;
};

/* Appends the session of that name, with its texts in `arena`. One that is not stored is open and empty. */
MUST_CHECK bool finalize_query_session(struct db *db, const struct scope *scope, struct slice session_id,
                                       struct arena *arena, struct finalize_targets *out, struct error *err);

struct idleness {
    int64_t now, for_ms;
    /* Partitions with messages that the audit has yet to apply, any of which could be a session's next. On
     * these, time has only got as far as the latest entry. */
    const int64_t *lagging;
    size_t lagging_count;
};

/* Appends the unsealed sessions with records and no entry for so long, oldest first. Scans the sessions. */
MUST_CHECK bool finalize_query_idle(struct db *db, const struct scope *scope, const struct idleness *idle,
                                    struct arena *arena, struct finalize_targets *out, struct error *err);

/* Fails with ERROR_INPUT, and the worker's code and message, if the event that was sent was rejected. */
MUST_CHECK bool finalize_query_accepted(struct db *db, const char *topic, const struct finalize_target *c,
                                        struct error *err);

#endif
