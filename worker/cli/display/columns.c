#include "worker/cli/display/columns.h"

#include <inttypes.h>

#include "core/base/instant.h"
#include "core/base/text.h"
#include "worker/cli/common.h"
#include "worker/cli/display/words.h"

enum {
    HELD_ROWS = 500,
    GAP = 2,
    MIN_PROSE = 32,
};

static void add_cell(const struct columns *t, size_t column, struct slice text, size_t *at, struct buf *line)
{
    const struct column *c = &t->columns[column];
    size_t heading = strlen(c->heading), width = t->widths[column] > heading ? t->widths[column] : heading;
    if (c->prose) {
        size_t room = words_line_width();
        words_cut(line, text, room > *at + MIN_PROSE ? room - *at : MIN_PROSE);
        return;
    }
    int padding = (int)(width - words_width(text));
    buf_printf(line, "%*s%.*s%*s", c->numeric ? padding : 0, "", SLICE_ARG(text),
               (c->numeric ? 0 : padding) + GAP, "");
    *at += width + GAP;
}

/* Prints the row that starts at `cell`, or the headings for NULL, and returns what follows it. */
static const char *print_row(const struct columns *t, const char *cell)
{
    SCOPED_BUF(line);
    buf_text(&line, t->indent ? t->indent : "");
    size_t at = line.len;
    for (size_t i = 0; t->columns[i].heading; i++) {
        struct slice text = slice_of(cell ? cell : t->columns[i].heading);
        if (cell)
            cell += text.len + 1;
        if (t->widths[i])
            add_cell(t, i, text.len ? text : SLICE("-"), &at, &line);
    }
    while (line.len && line.data[line.len - 1] == ' ')
        line.len--;
    buf_char(&line, '\n');
    file_print(&line);
    return cell;
}

static void print_held(struct columns *t)
{
    if (t->rows && !t->headed)
        print_row(t, NULL);
    t->headed |= t->rows > 0;
    for (const char *cell = t->cells.data; t->rows; t->rows--)
        cell = print_row(t, cell);
    t->cells.len = 0;
}

void columns_text(struct columns *t, struct slice text)
{
    size_t start = t->cells.len;
    if (t->columns[t->next].prose)
        words_flatten(&t->cells, text, WORDS_MAX_LINE + 1);
    else
        text_add_visible(&t->cells, text);
    size_t width = words_width(slice_from(buf_slice(&t->cells), start));
    buf_char(&t->cells, '\0');
    /* A column that first shows now needs its heading. */
    t->headed &= t->widths[t->next] > 0 || width == 0;
    if (width > t->widths[t->next])
        t->widths[t->next] = width;
    if (t->columns[++t->next].heading)
        return;
    t->next = 0;
    if (++t->rows == HELD_ROWS)
        print_held(t);
}

void columns_int(struct columns *t, int64_t value)
{
    SCOPED_BUF(text);
    buf_printf(&text, "%" PRId64, value);
    columns_text(t, buf_slice(&text));
}

void columns_instant(struct columns *t, int64_t instant)
{
    SCOPED_BUF(text);
    if (instant != INSTANT_NONE)
        words_instant(&text, instant);
    columns_text(t, buf_slice(&text));
}

void columns_end(struct columns *t)
{
    print_held(t);
    buf_free(&t->cells);
}
