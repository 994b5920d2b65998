/* worker/pipeline/committer.h: the thread that commits one job at a time, retrying through outages. */
#ifndef WORKER_PIPELINE_COMMITTER_H
#define WORKER_PIPELINE_COMMITTER_H

#include "worker/pipeline/job.h"
#include "worker/pipeline/publisher.h"

struct committer;

/* Takes the connection. `publisher` may be NULL. */
struct committer *committer_start(const struct shared *shared, struct db *db, struct publisher *publisher);
/* Lets the transaction under way end, and retries nothing. Accepts NULL. */
void committer_stop(struct committer *c);

/* Requires that the last job was collected. */
void committer_submit(struct committer *c, struct job *job);
/* Waits for the job until the deadline; *done says whether the caller has it back. False if the committer
 * has met an error that trying again cannot mend. */
MUST_CHECK bool committer_collect(struct committer *c, int64_t deadline_ms, bool *done, struct error *err);

#endif
