/* worker/run/shared/job.h: a batch and the offsets that it moves, as they pass from the fetcher to the commit
 * pool and back. One thread has a job at a time. */
#ifndef WORKER_RUN_SHARED_JOB_H
#define WORKER_RUN_SHARED_JOB_H

#include "pg/write/offsets.h"
#include "worker/run/shared/batch.h"

struct job {
    struct batch batch;
    int64_t opened_ms; /* When its first item came. */

    /* From the fetcher. */
    unsigned epoch;
    const char *cluster_id;
    struct partition_offsets
        offsets;  /* Of all its partitions, before the batch; the commit pool moves them as it commits. */
    bool refresh; /* Read all the stored offsets afterwards. */

    /* From the commit pool. */
    bool stale; /* The stored offsets were others, and some of the batch was not applied. */
    struct partition_offsets stored;
};

/* Moves the offsets over `count` of the job's items. They must include the partition of each. */
void job_advance(const struct job *job, const struct item_ref *refs, size_t count,
                 struct partition_offsets *offsets);
void offsets_copy(struct partition_offsets *to, const struct partition_offsets *from);
void job_free(struct job *job);

/* Tells one message from another that has the same offset in a later topic of the same name. */
struct hash job_fingerprint(int64_t instant, struct slice key, struct slice value);

#endif
