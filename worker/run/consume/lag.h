/* worker/run/consume/lag.h: a fetcher's chores between polls: that the topic is there, how far behind the
 * worker is, the group's copy of the offsets, and whether the end has been reached. */
#ifndef WORKER_RUN_CONSUME_LAG_H
#define WORKER_RUN_CONSUME_LAG_H

#include "worker/run/consume/fetcher.h"

/* Zero, with a fetcher, is ready for lag_monitor_begin. */
struct lag_monitor {
    struct fetcher *fetcher;
    VEC(struct offset_range) goals; /* Where the audit must get to, if the plan has an end. */
    int64_t backlog;                /* Messages that the brokers have and the fetcher has not taken. */
    int64_t probe_ms, report_ms, group_commit_ms;
    int64_t unsettled_ms; /* Start of the current wait for a group assignment. */
    uint64_t fetched, woken_at;
};

/* Learns what the fetcher needs to know of the cluster, once a broker has answered. Fails if the plan has an
 * end and the topic is missing or does not reach it. */
MUST_CHECK bool lag_monitor_begin(struct lag_monitor *o, struct error *err);
void lag_monitor_free(struct lag_monitor *o);

/* Call it every few milliseconds. */
void lag_monitor_tick(struct lag_monitor *o, int64_t now_ms);
/* Copies the committed offsets to the consumer group, for lag tools. They are never read back. */
void lag_monitor_commit_to_group(struct lag_monitor *o);

/* True if the plan has an end, and this worker has committed its own partitions up to it. */
bool lag_monitor_own_part_done(const struct lag_monitor *o);
/* True if those offsets, of the whole topic, are at the end too. */
bool lag_monitor_all_done(const struct lag_monitor *o, const struct partition_offsets *stored);

#endif
