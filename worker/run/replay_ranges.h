/* worker/run/replay_ranges.h: which part of a topic a replay reads. */
#ifndef WORKER_RUN_REPLAY_RANGES_H
#define WORKER_RUN_REPLAY_RANGES_H

#include "core/base/arena.h"
#include "pg/write/offsets.h"
#include "worker/run/shared/settings.h"

/* The audit that is replayed, and what it has read. */
struct replay_source {
    const char *name, *topic;
    const struct partition_offsets *offsets;
};

struct start_offset {
    int64_t partition; /* -1 for all. */
    int64_t offset;
};

struct replay_start {
    int64_t instant; /* Or INSTANT_NONE. */
    const struct start_offset *offsets;
    size_t offset_count;
};

struct offset_ranges {
    struct offset_range *items; /* Never NULL. Only partitions with something to read have one. */
    size_t count;
    bool compacted;
};

/* What the topic still has of what `old` read, from `start` on. It is in `arena`. */
MUST_CHECK bool replay_ranges(const struct kafka_settings *kafka, const struct replay_source *old,
                              const struct replay_start *start, struct arena *arena,
                              struct offset_ranges *out, struct error *err);

#endif
