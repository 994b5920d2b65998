/* schema/decode.h: the bytes of one Kafka message to one event, whatever the framing (docs/events.md). */
#ifndef SCHEMA_DECODE_H
#define SCHEMA_DECODE_H

#include "core/arena.h"
#include "core/error.h"
#include "core/event.h"

struct message {
    struct slice key, value;
    struct slice schema_header; /* The value of the header __value_schema_id, if there is one. */
};

/* Where the schemas of registry-framed messages come from. */
struct schema_source;

struct decoder_options {
    const struct schema_source *registry; /* Borrowed; may be NULL. */
    const char *schema_dir;               /* Single-object writer schemas; may be NULL. */
    /* Called once for each unknown field name, with a line that is safe to print. May be NULL. */
    void (*warn)(const char *message);
};

/* Keeps a compiled plan for each writer schema. Not thread-safe. */
struct decoder;

/* NULL, with ERROR_FATAL, if the folder of schemas cannot be read. */
struct decoder *decoder_new(const struct decoder_options *options, struct error *err);
void decoder_free(struct decoder *d); /* Accepts NULL. */

/* Fills *e with a valid event and all its hashes. It points into the message and into `arena`.
 *
 * ERROR_INPUT rejects the message for good, with err->reject set; e->tenant and e->session_id then name its
 * session if both could be read and are valid, and are absent if not. ERROR_RETRY says that its schema
 * cannot be had just now. */
MUST_CHECK bool decoder_read(struct decoder *d, const struct message *m, struct arena *arena, struct event *e,
                             struct error *err);

#endif
