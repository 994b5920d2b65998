/* worker/cli/help.h: every command of the program, and the help that is written from them. */
#ifndef WORKER_CLI_HELP_H
#define WORKER_CLI_HELP_H

#include "core/base/buf.h"
#include "worker/cli/args.h"

/* In order of name, then NULL. */
extern const struct command *const all_commands[];

/* NULL if there is none. */
const struct command *command_find(const char *name);
const char *command_group_title(enum command_group group);

void help_overview(struct buf *out);
void help_command(struct buf *out, const struct command *command);

#endif
