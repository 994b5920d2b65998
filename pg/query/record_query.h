/* pg/query/record_query.h: what the MCP tools ask of an audit. All within the caller's transaction. */
#ifndef PG_QUERY_RECORD_QUERY_H
#define PG_QUERY_RECORD_QUERY_H

#include "pg/tables/entry.h"

/* Calls `each` with a tenant's records, by session and position, until it returns false. An absent session or
 * task selects all. No index has the task, so without a session it reads the whole tenant. */
MUST_CHECK bool record_query_each(struct db *db, struct slice tenant, struct slice session_id,
                                  struct slice task_id, bool (*each)(void *context, const struct event *),
                                  void *context, struct error *err);

/* An advisory lock by which the producers of one session take turns. Workers do not use it. */
MUST_CHECK bool record_query_try_lock(struct db *db, struct slice tenant, struct slice session_id,
                                      bool *locked, struct error *err);

#endif
