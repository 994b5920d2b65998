/* worker/cli/manual/manual.h: the reference and the completions, written from the commands' declarations. */
#ifndef WORKER_CLI_MANUAL_MANUAL_H
#define WORKER_CLI_MANUAL_MANUAL_H

#include "worker/cli/help.h"

void manual_man(struct buf *out);
void manual_markdown(struct buf *out);
void manual_bash(struct buf *out);
void manual_zsh(struct buf *out);

#endif
