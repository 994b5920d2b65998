/* worker/audit/inventory/patterns.h: a file of markers or exclusions: one POSIX extended regular expression a
 * line, matched anywhere in a text, whatever its letter case. */
#ifndef WORKER_AUDIT_INVENTORY_PATTERNS_H
#define WORKER_AUDIT_INVENTORY_PATTERNS_H

#include <regex.h>

#include "worker/os/list_file.h"

struct pattern {
    const struct list_line *line;
    regex_t compiled;
};

/* Zero is no file. */
struct patterns {
    struct slice source;  /* The file's name, without its folder. */
    struct slice version; /* From a comment "# version: X", else "1". */
    struct hash digest;
    struct pattern *items;
    size_t count;
};

/* Keeps its texts in `arena`. Call patterns_free after a failure too. */
MUST_CHECK bool patterns_read(const char *path, struct arena *arena, struct patterns *out, struct error *err);
void patterns_free(struct patterns *p);

/* `text` has a NUL after it, and may hold others. */
bool pattern_matches(const struct pattern *p, struct slice text);

#endif
