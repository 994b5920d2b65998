/* worker/run/commit/committer.h: the thread that commits one portion at a time, retrying through outages. */
#ifndef WORKER_RUN_COMMIT_COMMITTER_H
#define WORKER_RUN_COMMIT_COMMITTER_H

#include "worker/run/publish/publisher.h"
#include "worker/run/shared/job.h"

/* The part of a job that is in some of its partitions. One thread has it at a time. */
struct portion {
    /* For the committer. */
    const struct job *job;
    struct item_refs refs;
    struct partition_offsets offsets; /* Moved as it commits. */
    bool refresh;                     /* Read all the stored offsets afterwards. */
    size_t cache_bytes;

    /* From the committer. */
    bool stale; /* The stored offsets were others, and the rest was not applied. */
    struct partition_offsets stored;
    size_t cached_bytes, cached_sessions;
};

struct committer;

/* Takes the connection. `publisher` may be NULL. */
struct committer *committer_start(const struct run_context *context, struct db *db,
                                  struct publisher *publisher);
/* Lets the transaction under way end, and retries nothing. Accepts NULL. */
void committer_stop(struct committer *c);

/* Requires that the last portion was collected. */
void committer_submit(struct committer *c, struct portion *p);
/* Waits for the portion until the deadline; *done says whether the caller has it back. False if the committer
 * has met an error that trying again cannot mend. */
MUST_CHECK bool committer_collect(struct committer *c, int64_t deadline_ms, bool *done, struct error *err);

#endif
