/* schema/encode.h: events, advisories and seals as Avro, in the built-in schemas (docs/events.md). */
#ifndef SCHEMA_ENCODE_H
#define SCHEMA_ENCODE_H

#include "core/advisory.h"
#include "core/event.h"
#include "core/seal.h"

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

/* Each appends a datum. An event reads back with the same leaf. False, with part of it written, if its prose
 * has a lone surrogate, which only JSON can carry. */
bool encode_event(struct buf *out, const struct event *e);
void encode_advisory(struct buf *out, const struct advisory *a);
void encode_seal(struct buf *out, const struct seal *s);

#endif
