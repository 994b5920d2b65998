/* worker/cli/display/columns.h: a table on standard output. Cells are made safe for a terminal. */
#ifndef WORKER_CLI_DISPLAY_COLUMNS_H
#define WORKER_CLI_DISPLAY_COLUMNS_H

#include <stdint.h>

#include "core/base/buf.h"

enum {
    COLUMNS_MAX = 10,
};

struct column {
    const char *heading;
    bool numeric; /* Aligned to the right. */
    bool prose;   /* Cut to what is left of the line. Only the last column can be. */
};

/* Set `columns`, which ends with {0}, and leave the rest zero. Rows are held back a few hundred at a time,
 * so memory is bounded. A column is left out until one of its cells has a value. */
struct columns {
    const struct column *columns;
    const char *indent; /* May be NULL. */
    struct buf cells;   /* Each ends in a NUL. */
    size_t widths[COLUMNS_MAX];
    size_t next, rows;
    bool headed;
};

/* Each adds the next cell. What is absent is a dash. */
void columns_text(struct columns *t, struct slice text);
void columns_int(struct columns *t, int64_t value);
void columns_instant(struct columns *t, int64_t instant);

/* Prints what is held back, and releases the table. Without rows it prints nothing. */
void columns_end(struct columns *t);

#endif
