/* worker/ingest/export.h: the spans of one export request, within the relay's limits. */
#ifndef WORKER_INGEST_EXPORT_H
#define WORKER_INGEST_EXPORT_H

#include "schema/otlp/spans.h"
#include "worker/ingest/relay.h"

struct export
{
    struct spans spans; /* In order of their ends. They borrow from the request, or from `unpacked`. */
    struct buf unpacked;
};

/* Fails with a rejection. Call export_free whatever happens. */
MUST_CHECK bool export_read(const struct delivery *request, struct export *out, struct error *err);
void export_free(struct export *e);

#endif
