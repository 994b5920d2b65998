/* schema/avro/transcode.h: writes JSON of our own making as Avro, through Avro C. Fields are matched by name,
 * so an output's two forms cannot drift apart unnoticed. Not thread-safe. */
#ifndef SCHEMA_AVRO_TRANSCODE_H
#define SCHEMA_AVRO_TRANSCODE_H

#include "core/base/buf.h"
#include "core/base/error.h"

struct transcoder;

/* The schema may use records, arrays, strings, integers, booleans and ["null", T]. NULL on failure. */
struct transcoder *transcoder_new(struct slice schema, struct error *err);
void transcoder_free(struct transcoder *t); /* Accepts NULL. */

/* Appends the datum. ERROR_FATAL if the JSON does not have exactly the schema's fields and types. */
MUST_CHECK bool transcode(struct transcoder *t, struct slice json, struct buf *out, struct error *err);

#endif
