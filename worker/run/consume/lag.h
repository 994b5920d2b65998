/* worker/run/consume/lag.h: an intake's chores between polls: that the topic is there, how far behind the
 * worker is, the group's copy of the offsets, and whether the end has been reached. */
#ifndef WORKER_RUN_CONSUME_LAG_H
#define WORKER_RUN_CONSUME_LAG_H

#include "worker/run/consume/fetcher.h"

/* Zero, with an intake, is ready for lookout_begin. */
struct lookout {
    struct intake *intake;
    VEC(struct span) goals; /* Where the audit must get to, if the plan has an end. */
    int64_t backlog;        /* Messages that the brokers have and the intake has not taken. */
    int64_t probe_ms, report_ms, mirror_ms;
    int64_t unsettled_ms; /* Since when it has waited for the group, with nothing else to blame. */
    uint64_t fetched, prodded_at;
};

/* Learns what the intake needs to know of the cluster, once a broker has answered. Fails if the plan has an
 * end and the topic is missing or does not reach it. */
MUST_CHECK bool lookout_begin(struct lookout *o, struct error *err);
void lookout_free(struct lookout *o);

/* Call it every few milliseconds. */
void lookout_tend(struct lookout *o, int64_t now_ms);
/* Copies the committed offsets to the consumer group, for lag tools. They are never read back. */
void lookout_mirror(struct lookout *o);

/* True if the plan has an end, and this worker has committed its own partitions up to it. */
bool lookout_own_part_done(const struct lookout *o);
/* True if those marks, of the whole topic, are at the end too. */
bool lookout_all_done(const struct lookout *o, const struct marks *stored);

#endif
