/* schema/message/rejection_export.h: a rejected message as one line that a person can mend and `send` again.
 */
#ifndef SCHEMA_MESSAGE_REJECTION_EXPORT_H
#define SCHEMA_MESSAGE_REJECTION_EXPORT_H

#include "schema/message/decode.h"

/* Appends the message as JSON, without a line break, and an event with the session that its key gave it, and
 * without its envelope. Whatever was wrong with a field stays wrong, so nothing changes unnoticed. Fails only
 * with ERROR_RETRY. */
MUST_CHECK bool rejection_export_line(struct decoder *d, const struct message *m, struct buf *out,
                                      struct error *err);

#endif
