/* worker/run/shared/context.h: what the threads of one worker have in common. Fixed before they start. */
#ifndef WORKER_RUN_SHARED_CONTEXT_H
#define WORKER_RUN_SHARED_CONTEXT_H

#include "pg/write/outbox.h"
#include "worker/run/health/metrics.h"
#include "worker/run/pipeline.h"

struct run_context {
    const struct args *args;
    const struct pipeline_plan *plan;
    struct health *health;
    struct metrics *metrics;
    const char *audit;
    const char *output_topics[OUTPUT_KINDS];
    uint64_t seed;
    size_t cache_bytes, connections;
    int64_t patience_ms;
    bool accept_gap;
};

/* A connection for one of the threads. NULL on failure. */
static inline struct db *shared_db(const struct run_context *shared, const char *task, struct error *err)
{
    struct db *db = db_new(args_text(shared->args, "database"), shared->audit, task, err);
    if (db)
        db_set_patience(db, shared->patience_ms);
    return db;
}

#endif
