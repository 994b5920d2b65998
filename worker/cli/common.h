/* worker/cli/common.h: the options that many commands share, and what they open. */
#ifndef WORKER_CLI_COMMON_H
#define WORKER_CLI_COMMON_H

#include "pg/admin/audit.h"
#include "worker/cli/args.h"
#include "worker/os/file.h"

extern const struct cli_option database_options[]; /* -d and -G */
extern const struct cli_option log_options[];      /* --log-format and --log-level */
extern const struct cli_option json_options[];     /* --json */
extern const struct cli_option tenant_options[];   /* --tenant */

/* For commands that keep running, whose log lines carry the time. */
MUST_CHECK bool flags_log(const struct args *args, struct error *err);
struct db_settings flags_database(const struct args *args);

/* audit_connect for -d and -G. */
struct db *common_open_audit(const struct args *args, struct arena *arena, struct audit *audit,
                             struct error *err);

#endif
