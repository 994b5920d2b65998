/* schema/file/container.h: the records of an Avro object container file (Avro 1.11 specification, "Object
 * Container Files"), in any of its codecs. Memory is bounded whatever a block claims. */
#ifndef SCHEMA_FILE_CONTAINER_H
#define SCHEMA_FILE_CONTAINER_H

#include "schema/event/raw_event.h"
#include "schema/event/read_step.h"
#include "schema/file/unpack.h"

#define CONTAINER_MAGIC SLICE("Obj\x01")

struct container;

/* Borrows both. The view of the stream starts with the magic. */
struct container *container_new(struct stream *in, struct unpack_budget *budget);
void container_free(struct container *c); /* Accepts NULL. */

/* Fills the raw event from the next record, and gives its number from 1. The raw event is valid until the
 * next call.
 */
enum step container_next(struct container *c, struct raw_event *raw, struct arena *arena, int64_t *number,
                         struct error *err);

#endif
