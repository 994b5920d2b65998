/* worker/finalize/finalize.h: chooses sessions, sends each a finalize event, and waits for their seals. */
#ifndef WORKER_FINALIZE_FINALIZE_H
#define WORKER_FINALIZE_FINALIZE_H

#include "pg/query/finalize_query.h"
#include "worker/cli/reading.h"
#include "worker/kafka/event_producer.h"

/* The caller sets all but `sessions`, and frees its items. */
struct closer {
    struct reading *reading;
    struct courier *courier;
    const char *topic;
    uint32_t expected_records;
    struct slices required; /* If empty, a waiting session keeps what its last finalize required. */
    struct closings sessions;
};

/* Fails with ERR_ALREADY_FINALIZED or ERR_NO_RECORDS where the worker's answer is certain. */
MUST_CHECK bool closer_choose(struct closer *c, const char *session_id, struct error *err);
MUST_CHECK bool closer_choose_idle(struct closer *c, int64_t for_ms, struct error *err);

/* Returns once Kafka has every event. */
MUST_CHECK bool closer_send(struct closer *c, struct error *err);

/* Waits until system_ms() is `deadline` at most. ERROR_INPUT if the worker rejected the event. */
MUST_CHECK bool closer_await(struct closer *c, const struct closing *session, int64_t deadline,
                             struct seal_view *seal, struct error *err);

#endif
