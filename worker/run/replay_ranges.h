/* worker/run/replay_ranges.h: which part of a topic a replay reads. */
#ifndef WORKER_RUN_REPLAY_RANGES_H
#define WORKER_RUN_REPLAY_RANGES_H

#include "worker/run/pipeline.h"
#include "worker/audit/diff/snapshot.h"

extern const struct option range_options[]; /* --from-time and --from-offset */

struct offset_ranges {
    struct offset_range *items; /* Never NULL. Only partitions with something to read have one. */
    size_t count;
    bool compacted;
};

/* What the topic still has of what `old` read, from the start that the flags give. It is in `arena`. */
MUST_CHECK bool replay_ranges(const struct args *args, const struct snapshot *old, struct arena *arena,
                           struct offset_ranges *out, struct error *err);

#endif
