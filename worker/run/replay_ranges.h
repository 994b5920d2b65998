/* worker/replay/spans.h: which part of a topic a replay reads. */
#ifndef WORKER_REPLAY_SPANS_H
#define WORKER_REPLAY_SPANS_H

#include "worker/pipeline/pipeline.h"
#include "worker/replay/side.h"

extern const struct option span_options[]; /* --from-time and --from-offset */

struct spans {
    struct span *items; /* Never NULL. Only partitions with something to read have one. */
    size_t count;
    bool compacted;
};

/* What the topic still has of what `old` read, from the start that the flags give. It is in `arena`. */
MUST_CHECK bool spans_plan(const struct args *args, const struct side *old, struct arena *arena,
                           struct spans *out, struct error *err);

#endif
