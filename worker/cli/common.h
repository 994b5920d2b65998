/* worker/cli/common.h: the options that many commands share, and what they open. */
#ifndef WORKER_CLI_COMMON_H
#define WORKER_CLI_COMMON_H

#include "core/session/policy.h"
#include "pg/admin/audit.h"
#include "worker/cli/args.h"

extern const struct option database_options[]; /* -d and -G */
extern const struct option policy_options[];
extern const struct option json_options[];   /* --json */
extern const struct option tenant_options[]; /* --tenant */

/* Replaces the settings in *policy that were given, and leaves the others. The lists are in `arena`. */
MUST_CHECK bool common_policy(const struct args *args, struct arena *arena, struct policy *policy,
                              struct error *err);

/* Connects to the database of -d, for the audit `name` (NULL for that of -G), and opens that audit, which
 * must exist and be current. NULL on failure. */
struct db *common_open_audit(const struct args *args, const char *name, struct arena *arena,
                             struct audit *audit, struct error *err);

/* Writes to standard output and empties the buffer. main reports a failed write. */
void file_print(struct buf *text);

/* The bytes of a file of at most `max` bytes are appended to `out`. "-" is standard input. */
MUST_CHECK bool file_read(const char *path, size_t max, struct buf *out, struct error *err);

#endif
