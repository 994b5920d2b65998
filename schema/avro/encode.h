/* schema/avro/encode.h: the built-in Avro schemas, their framings, and events written in theirs
 * (docs/events.md).
 */
#ifndef SCHEMA_AVRO_ENCODE_H
#define SCHEMA_AVRO_ENCODE_H

#include "core/session/event.h"

#define SINGLE_OBJECT_MAGIC SLICE("\xc3\x01")

enum {
    SINGLE_OBJECT_HEADER_SIZE = 10,
    CONFLUENT_HEADER_SIZE = 5,
};

enum builtin {
    BUILTIN_EVENT,
    BUILTIN_ADVISORY,
    BUILTIN_SEAL,
    BUILTIN_COUNT,
};

/* The text of the .avsc file. */
struct slice builtin_schema(enum builtin which);
/* Compiles the schema to find it, so keep the result. */
uint64_t builtin_fingerprint(enum builtin which);

/* Each appends what goes before a datum. */
void encode_single_object_header(struct buf *out, uint64_t fingerprint);
void encode_confluent_header(struct buf *out, uint32_t schema_id);

void encode_long(struct buf *out, int64_t value);
void encode_string(struct buf *out, struct slice text);

/* Appends a datum that reads back with the same leaf. False, with part of it written, if its prose
 * has a lone surrogate, which only JSON can carry. */
bool encode_event(struct buf *out, const struct event *e);

#endif
