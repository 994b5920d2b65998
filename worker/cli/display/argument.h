/* worker/cli/display/argument.h: a session's advisories, with the records that made each edge of each cycle
 * and the steps of each loop. */
#ifndef WORKER_CLI_DISPLAY_ARGUMENT_H
#define WORKER_CLI_DISPLAY_ARGUMENT_H

#include "worker/cli/reading.h"

/* Prints them in the order raised. Unless `full`, long cycles and long prose are cut short. */
MUST_CHECK bool argument_print(struct reading *r, const struct session_view *session, bool full,
                               struct error *err);

#endif
