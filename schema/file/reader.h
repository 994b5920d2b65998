/* schema/file/reader.h: the events of one file, whatever its form, which its content tells (docs/sending.md).
 */
#ifndef SCHEMA_FILE_READER_H
#define SCHEMA_FILE_READER_H

#include "schema/event/raw_event.h"
#include "schema/event/read_step.h"
#include "schema/file/stream.h"

struct reader;

/* Borrows the raw event, which remembers the unknown names across files, and `session`, which stands in for a
 * missing session_id and may be absent. Pulls the first bytes. */
struct reader *reader_new(stream_pull pull, void *context, struct raw_event *raw_event, struct slice session);
void reader_free(struct reader *r); /* Accepts NULL. */

/* Gives the next event, valid until the next call, and its line (in an Avro container, its number). Otherwise
 * *err is a rejection, or with STEP_LOST whatever `pull` failed with. Call it until STEP_END. */
enum step reader_next(struct reader *r, struct event *e, int64_t *line, struct error *err);

#endif
