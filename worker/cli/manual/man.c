/* worker/cli/manual/man.c: the reference as a page in the macros of man(7). */
#include <ctype.h>

#include "worker/cli/manual/manual.h"
#include "worker/cli/manual/reference.h"

static void add_text(struct buf *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        /* A dot that starts a line would make it a request. */
        if (*c == '.' && out->data[out->len - 1] == '\n')
            buf_text(out, "\\&");
        /* Keeps a flag on one line, so that a search finds it. */
        if (*c == '-' && c > text && c[-1] == ' ')
            buf_text(out, "\\%");
        if (*c == '-')
            buf_text(out, "\\-");
        else if (*c == '\\')
            buf_text(out, "\\e");
        else if (*c == '\'')
            buf_text(out, "\\(aq");
        else if (c[0] == '\n' && c[1] == '\n')
            buf_text(out, "\n.PP");
        else
            buf_char(out, *c);
    }
}

static void add_between(struct buf *out, const char *before, const char *text, const char *after)
{
    buf_text(out, before);
    add_text(out, text);
    buf_text(out, after);
}

static void section(struct buf *out, const char *title)
{
    buf_text(out, ".SH ");
    for (const char *c = title; *c; c++)
        buf_char(out, (char)toupper((unsigned char)*c));
    buf_char(out, '\n');
}

static void subsection(struct buf *out, const char *title)
{
    add_between(out, ".SS ", title, "\n");
}

static void paragraphs(struct buf *out, const char *text)
{
    add_between(out, ".PP\n", text, "\n");
}

static void code(struct buf *out, const char *lines)
{
    add_between(out, ".IP\n.EX\n", lines, "\n.EE\n");
}

static void options(struct buf *out, const struct cli_option *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct cli_option *o = list[i];
        char variable[64];
        option_variable(o, variable);
        buf_text(out, ".TP\n");
        if (o->letter)
            buf_printf(out, "\\fB\\-%c\\fR, ", o->letter);
        add_between(out, "\\fB\\-\\-", o->name, "\\fR");
        if (o->value)
            add_between(out, " \\fI", o->value, "\\fR");
        buf_printf(out, " (%s)\n", variable);
        add_between(out, "", o->help, o->repeatable ? "; may be repeated" : "");
        if (o->fallback)
            add_between(out, " (default: ", o->fallback, ")");
        buf_char(out, '\n');
    }
}

void manual_man(struct buf *out)
{
    buf_text(out, ".TH LOOPSEAL 1 \"\" \"loopseal " LOOPSEAL_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
                  ".SH NAME\nloopseal \\- audit the reasoning of AI agents, from Kafka into PostgreSQL\n"
                  ".SH SYNOPSIS\n\\fBloopseal\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]...\n"
                  ".SH DESCRIPTION\n");
    for (const struct command *const *c = all_commands; *c; c++) {
        add_between(out, ".TP 13\n.B ", (*c)->name, "\n");
        add_between(out, "", (*c)->summary, "\n");
    }
    reference_write(out, &(struct markup){section, subsection, paragraphs, code, options});
    buf_text(out, ".SH SEE ALSO\n.BR kcat (1),\n.BR psql (1)\n");
}
