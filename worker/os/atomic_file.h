/* worker/os/atomic_file.h: writes a file so that readers see the old one or the whole new one. */
#ifndef WORKER_OS_ATOMIC_FILE_H
#define WORKER_OS_ATOMIC_FILE_H

#include <stdio.h>

#include "core/base/buf.h"
#include "core/base/error.h"

struct replacement {
    FILE *file;
    struct buf target, draft;
};

/* True if two paths lead to one file, by whatever links. "-" as `input` is standard input. */
bool replace_would_destroy(const char *path, const char *input);

/* Opens a draft beside the file that `path` leads to, which must be a regular one or absent. */
MUST_CHECK bool replace_begin(struct replacement *r, const char *path, struct error *err);
/* If `ok`, makes the draft durable and puts it in place; otherwise removes it. True if it is in place. */
MUST_CHECK bool replace_end(struct replacement *r, bool ok, struct error *err);

#endif
