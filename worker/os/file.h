/* worker/os/file.h: whole files in, and text to standard output. */
#ifndef WORKER_OS_FILE_H
#define WORKER_OS_FILE_H

#include "core/base/buf.h"
#include "core/base/error.h"

/* Writes to standard output and empties the buffer. main reports a failed write. */
void file_print(struct buf *text);

/* The bytes of a file of at most `max` bytes are appended to `out`. "-" is standard input. */
MUST_CHECK bool file_read(const char *path, size_t max, struct buf *out, struct error *err);

/* Makes the name of a new file durable, by syncing its folder. */
MUST_CHECK bool file_sync_name(const char *path, struct error *err);

#endif
