/* schema/file/reader.h: the events of a command's files, in order (docs/sending.md).
 *
 * Events stream through, up to the first span of a whole trace. The rest of that trace may be in any later
 * file, so from then on spans and events are held, and are given after the last file. */
#ifndef SCHEMA_FILE_READER_H
#define SCHEMA_FILE_READER_H

#include "schema/file/stream.h"
#include "schema/otlp/traces.h"

struct reader;

/* The settings' session and warnings serve every format. */
struct reader *reader_new(const struct trace_settings *settings);
void reader_free(struct reader *r); /* Accepts NULL. */

/* Starts on the next file, and pulls its first bytes. */
void reader_open(struct reader *r, stream_pull pull, void *context);
/* Says that there are no more files, so that reader_next gives what was held. */
void reader_finish(struct reader *r);

/* Gives the next event, valid until the next call, and its place. Otherwise *err is a rejection, or with
 * STEP_LOST whatever `pull` failed with. After each of the two calls above, call it until STEP_END. */
enum step reader_next(struct reader *r, struct event *e, struct place *place, struct error *err);

/* How many spans and events are held. */
size_t reader_held(const struct reader *r);

#endif
