/* worker/kafka/codec.h: messages to events, and events, advisories and seals to messages. */
#ifndef WORKER_KAFKA_CODEC_H
#define WORKER_KAFKA_CODEC_H

#include "core/session/advisory.h"
#include "core/session/seal.h"
#include "schema/message/decode.h"
#include "worker/kafka/registry.h"

struct codec_settings {
    struct registry_settings registry;
    const char *schema_dir; /* May be NULL. */
    bool avro;              /* Advisories and seals are Avro, not JSON. */
};

/* Not thread-safe: each thread opens its own. */
struct codec;

/* Borrows the settings, and contacts no server. NULL on failure. */
struct codec *codec_open(const struct codec_settings *settings, struct error *err);
/* The same for decoding a live topic. It looks schemas up in the background, as registry_open describes. */
struct codec *codec_open_nonblocking(const struct codec_settings *settings, struct error *err);
void codec_close(struct codec *c); /* Accepts NULL. */

/* Owned by the codec. */
struct decoder *codec_decoder(struct codec *c);

/* decoder_read. `seen_ms` is a system_ms() at which the message was known to be in its topic, or 0. The grace
 * of an unknown schema counts from then, so that a backlog of many unknown ids waits only once. */
MUST_CHECK bool codec_decode(struct codec *c, const struct message *m, int64_t seen_ms, struct arena *arena,
                             struct event *e, struct error *err);
/* True if the last ERROR_RETRY was no fault: a look-up has just begun, or an unknown schema has its grace. */
bool codec_is_waiting(const struct codec *c);

/* Each appends a message's value. The first use on a topic registers its schema, where there is a registry
 * and the format is Avro, and fails with ERROR_RETRY while that cannot be done. */
MUST_CHECK bool codec_advisory(struct codec *c, const char *topic, const struct advisory *a, struct buf *out,
                               struct error *err);
MUST_CHECK bool codec_seal(struct codec *c, const char *topic, const struct seal *s, struct buf *out,
                           struct error *err);

/* Replaces the contents of `out` with an event as a message's value: Avro if that is wanted and can hold it,
 * else JSON. Fails as the two above do, or with ERR_TOO_LARGE. */
MUST_CHECK bool codec_event(struct codec *c, const char *topic, const struct event *e, bool avro,
                            struct buf *out, struct error *err);

/* Logs a reader's warning. */
void codec_warn(const char *message);

#endif
