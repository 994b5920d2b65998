/* worker/cli/operator.h: who is on record for an erasure or a dismissal. */
#ifndef WORKER_CLI_OPERATOR_H
#define WORKER_CLI_OPERATOR_H

#include "worker/cli/args.h"

extern const struct cli_option operator_options[]; /* --operator and --dry-run */

/* The name of --operator, else that of the system's user, in `arena`. */
MUST_CHECK bool operator_name(const struct args *args, struct arena *arena, struct slice *name,
                              struct error *err);

#endif
