/* worker/audit/diff/topic_survey.h: reads a replay's part of the topic once more, for the causes of
 * differences that neither audit records: offsets that have no message, and messages that release 1.0 read in
 * another way. */
#ifndef WORKER_AUDIT_DIFF_TOPIC_SURVEY_H
#define WORKER_AUDIT_DIFF_TOPIC_SURVEY_H

#include "worker/audit/diff/snapshot.h"
#include "worker/kafka/client.h"
#include "worker/kafka/codec.h"

struct topic_access {
    const struct kafka_settings *kafka;
    const struct codec_settings *codec;
};

/* Stores the notes in the replay's schema, and puts them in its snapshot. Messages are decoded only if
 * `decode`. Memory is linear in the notes. */
MUST_CHECK bool topic_survey(const struct topic_access *access, const char *conninfo, bool decode,
                             struct snapshot *replay, struct error *err);

#endif
