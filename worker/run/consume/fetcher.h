/* worker/run/consume/fetcher.h: fills jobs with decoded messages, from the stored offsets on and without a
 * silent gap. It runs ahead of the committer, and never waits for PostgreSQL. One thread. */
#ifndef WORKER_RUN_CONSUME_FETCHER_H
#define WORKER_RUN_CONSUME_FETCHER_H

#include "worker/kafka/codec.h"
#include "worker/run/consume/consumer.h"
#include "worker/run/consume/partition.h"
#include "worker/run/shared/job.h"

struct fetcher {
    const struct run_context *context;
    struct consumer consumer;
    struct codec *codec;
    char cluster_id[64];
    bool compacted;

    struct job *job; /* Being filled. Emptied when the partitions or their stored offsets change. */
    unsigned epoch;  /* Counts those changes, so that the result of an earlier job is not believed. */
    bool placed;     /* The partitions are at their stored offsets. Until then a refresh is needed. */
    VEC(struct partition) partitions;
    struct partition_offsets
        offsets;    /* For each partition, as it will be stored once the jobs handed over have committed. */
    size_t current; /* The partition of the last message. */

    bool suspended;                /* Fetch nothing for now. */
    bool refetch;                  /* What is fetched has to change. */
    bool topic_in_doubt;           /* Kafka has said that the topic is missing or denied. */
    int64_t heard_ms, returned_ms; /* When a poll last brought something, and when one last ended. */
    int64_t handed_ms;             /* When the committer got the job that it has, or 0. */
    uint64_t polled;
    struct buf headers;
};

/* *in must not move. Close it even after a failure. */
MUST_CHECK bool fetcher_open(struct fetcher *in, const struct run_context *context, struct job *job,
                             struct error *err);
void fetcher_close(struct fetcher *in);

/* Serves one message or event, waiting up to timeout_ms; *idle says that there was none. Failures here and
 * below are those that the worker cannot go on after. */
MUST_CHECK bool fetcher_poll(struct fetcher *in, int timeout_ms, bool *idle, struct error *err);
/* Starts and stops fetching as the partitions need. Call it often. */
void fetcher_update_fetching(struct fetcher *in, int64_t now_ms);
void fetcher_suspend(struct fetcher *in, bool suspended);

/* Returns the job that was being filled, ready for the committer, and fills the empty `next` instead. */
struct job *fetcher_hand_over(struct fetcher *in, struct job *next);
/* Learns from a job that has come back, before another is handed over. */
MUST_CHECK bool fetcher_settle(struct fetcher *in, const struct job *job, struct error *err);

#endif
