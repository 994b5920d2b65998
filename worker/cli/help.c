#include "worker/cli/help.h"

#define COMMAND(name) extern const struct command command_##name;
#include "commands.inc"
#undef COMMAND

const struct command *const all_commands[] = {
#define COMMAND(name) &command_##name,
#include "commands.inc"
    NULL,
};

enum {
    WIDTH = 100,
    HELP_COLUMN = 34,
};

const struct command *command_find(const char *name)
{
    const struct command *const *c = all_commands;
    while (*c && strcmp((*c)->name, name) != 0)
        c++;
    return *c;
}

const char *command_group_title(enum command_group group)
{
    static const char *const titles[GROUP_COUNT] = {
        [GROUP_AUDIT] = "Auditing", [GROUP_SESSION] = "Sessions",
        [GROUP_READ] = "Reading",   [GROUP_PROVE] = "Proofs and re-audits",
        [GROUP_UPKEEP] = "Upkeep",
    };
    return titles[group];
}

/* Continues a line that has reached `column`, and breaks it between words. */
static void add_wrapped(struct buf *out, const char *text, size_t column, size_t indent)
{
    while (*text) {
        size_t word = strcspn(text, " \n");
        if (column > indent && column + 1 + word > WIDTH) {
            buf_char(out, '\n');
            column = 0;
        }
        size_t gap = column < indent ? indent - column : column > indent;
        buf_printf(out, "%*s%.*s", (int)gap, "", (int)word, text);
        column += gap + word;
        for (text += word; *text == ' ' || *text == '\n'; text++) {
            if (*text == '\n') {
                buf_char(out, '\n');
                column = 0;
            }
        }
    }
    buf_char(out, '\n');
}

void help_overview(struct buf *out)
{
    buf_text(out, "loopseal audits the reasoning of AI agents: it reads thought records from Kafka, reports\n"
                  "arguments that rest on themselves, and seals each session in PostgreSQL.\n\n"
                  "Usage: loopseal COMMAND [OPTION]...\n");
    for (int group = 0; group < GROUP_COUNT; group++) {
        buf_printf(out, "\n%s:\n", command_group_title((enum command_group)group));
        for (const struct command *const *c = all_commands; *c; c++)
            if ((int)(*c)->group == group)
                buf_printf(out, "  %-12s%s\n", (*c)->name, (*c)->summary);
    }
    buf_text(out,
             "\n'loopseal COMMAND --help' describes a command; 'loopseal --version' prints the version.\n"
             "Exit status: 0 nothing found, 1 findings, 2 the job could not be done in full.\n");
}

static void add_option(struct buf *out, const struct cli_option *o)
{
    size_t start = out->len;
    if (o->letter)
        buf_printf(out, "  -%c, --%s", o->letter, o->name);
    else
        buf_printf(out, "      --%s", o->name);
    if (o->value)
        buf_printf(out, " %s", o->value);
    size_t column = out->len - start;
    if (column + 2 > HELP_COLUMN) {
        buf_char(out, '\n');
        column = 0;
    }
    SCOPED_BUF(help);
    buf_text(&help, o->help);
    if (o->repeatable)
        buf_text(&help, "; may be repeated");
    if (o->fallback)
        buf_printf(&help, " (default: %s)", o->fallback);
    add_wrapped(out, buf_string(&help), column, HELP_COLUMN);
}

void help_command(struct buf *out, const struct command *c)
{
    buf_printf(out, "Usage: loopseal %s [OPTION]...%s%s\n\n", c->name, c->operands ? " " : "",
               c->operands ? c->operands : "");
    add_wrapped(out, c->description, 0, 0);
    if (c->options[0])
        buf_text(out, "\nOptions, each also a variable (--some-name is LOOPSEAL_SOME_NAME):\n");
    for (size_t i = 0; command_option(c, i); i++)
        add_option(out, command_option(c, i));
    if (c->example)
        buf_printf(out, "\nExample:\n  %s\n", c->example);
}
