/* worker/serve/reader_pool.h: the threads that answer calls, each with one connection to PostgreSQL.
 *
 * The thread of an HTTP connection only waits here, so it can answer in time even if the database hangs. */
#ifndef WORKER_SERVE_READER_POOL_H
#define WORKER_SERVE_READER_POOL_H

#include "worker/serve/request.h"

struct readers;

/* Connects only when there is a call to answer. NULL if the names are unfit. */
struct readers *readers_start(const char *conninfo, const char *audit, size_t count, int64_t timeout_ms,
                              struct error *err);

/* Takes a prepared call, and returns it answered, or within the time-out another that is refused. */
struct call *readers_answer(struct readers *r, struct call *c);

/* Gives the calls under way a moment to end. Then it refuses them, and all later ones. */
void readers_close(struct readers *r);
/* Requires readers_close, and that no thread is in readers_answer. A reader that the database still holds
 * up cannot be ended: then nothing is released, and the result is false. */
MUST_CHECK bool readers_free(struct readers *r);

#endif
