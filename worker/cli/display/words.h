/* worker/cli/display/words.h: fits untrusted text to a terminal. Widths are in columns. */
#ifndef WORKER_CLI_DISPLAY_WORDS_H
#define WORKER_CLI_DISPLAY_WORDS_H

#include <stdint.h>

#include "core/base/buf.h"

enum {
    WORDS_MAX_LINE = 200,
};

/* The width of the terminal, at most WORDS_MAX_LINE; 120 if the output is none. */
size_t words_line_width(void);

/* Appends the visible form of about the first `max` characters, with one space for each run of white space.
 * Returns false if there are more. */
bool words_flatten(struct buf *out, struct slice text, size_t max);
/* These two take text that is visible already. What is cut ends in an ellipsis. */
size_t words_width(struct slice visible);
void words_cut(struct buf *out, struct slice visible, size_t width);

/* Appends whole lines that each start with `margin`, so that the text cannot pass for other output. Gives
 * about the first `max` characters as one paragraph, or for 0 all of them, with their own line breaks. */
void words_quote(struct buf *out, struct slice text, const char *margin, size_t max);

/* Appends the visible items with ", " between them, and says how many follow the first `max`. */
void words_list(struct buf *out, struct slices items, size_t max);
/* "1 entry", "2 entries". */
void words_count(struct buf *out, int64_t count, const char *one, const char *many);
/* "2026-04-17T09:30:00Z" */
void words_instant(struct buf *out, int64_t instant);

#endif
