/* worker/os/list_file.h: a text file with one item a line, as people keep them by hand. */
#ifndef WORKER_OS_LIST_FILE_H
#define WORKER_OS_LIST_FILE_H

#include "core/base/arena.h"
#include "core/base/hash.h"

struct list_line {
    struct slice text; /* Never empty, without white space around it, and with a NUL after it. */
    size_t number;
    bool comment; /* It starts with '#'. */
};

struct list_file {
    const struct list_line *lines;
    size_t count;
    struct hash digest; /* Of the file's bytes. */
};

/* Reads UTF-8, with or without a BOM and carriage returns, into `arena`. "-" is standard input. */
MUST_CHECK bool list_file_read(const char *path, struct arena *arena, struct list_file *out,
                               struct error *err);

#endif
