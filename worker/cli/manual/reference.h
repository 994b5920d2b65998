/* worker/cli/manual/reference.h: what the reference says, apart from its markup. */
#ifndef WORKER_CLI_MANUAL_REFERENCE_H
#define WORKER_CLI_MANUAL_REFERENCE_H

#include "core/base/buf.h"
#include "worker/cli/args.h"

/* Each function is given plain text, and escapes it. */
struct markup {
    void (*section)(struct buf *out, const char *title);
    void (*subsection)(struct buf *out, const char *title);
    void (*paragraphs)(struct buf *out, const char *text); /* "\n\n" separates them. */
    void (*code)(struct buf *out, const char *lines);
    void (*options)(struct buf *out, const struct cli_option *const *options, size_t count);
};

void reference_write(struct buf *out, const struct markup *markup);

#endif
