/* schema/mend.h: a rejected message as one line that a person can mend and `send` again. */
#ifndef SCHEMA_MEND_H
#define SCHEMA_MEND_H

#include "schema/decode.h"

/* Appends the message as JSON, without a line break, and with the session that its key gave it. Whatever was
 * wrong with a field stays wrong, so nothing changes unnoticed. Fails only with ERROR_RETRY. */
MUST_CHECK bool mend_line(struct decoder *d, const struct message *m, struct buf *out, struct error *err);

#endif
