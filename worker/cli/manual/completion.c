/* worker/cli/manual/completion.c: completion scripts for bash and zsh. */
#include "worker/cli/manual/manual.h"

static void add_each_option(struct buf *out, const struct command *command,
                            void (*add)(struct buf *, const struct cli_option *))
{
    for (size_t i = 0; command_option(command, i); i++)
        add(out, command_option(command, i));
}

/* A value that the help shows as "json|avro" completes to those words. */
static bool has_choices(const struct cli_option *o)
{
    return o->value && strchr(o->value, '|') &&
           o->value[strspn(o->value, "abcdefghijklmnopqrstuvwxyz|-")] == '\0';
}

static void add_choices(struct buf *out, const struct cli_option *o)
{
    for (const char *c = o->value; *c; c++)
        buf_char(out, *c == '|' ? ' ' : *c);
}

static void add_bash_flag(struct buf *out, const struct cli_option *o)
{
    buf_printf(out, " --%s", o->name);
}

static void add_bash_choices(struct buf *out, const struct cli_option *o)
{
    if (!has_choices(o))
        return;
    buf_printf(out, "        [[ $3 == --%s ]] && words='", o->name);
    add_choices(out, o);
    buf_text(out, "'\n");
}

void manual_bash(struct buf *out)
{
    buf_text(out, "_loopseal() {\n    local flags='--help --version' words=''\n"
                  "    case $COMP_CWORD:${COMP_WORDS[1]} in\n    1:* | 2:help)\n        words='help");
    for (const struct command *const *c = all_commands; *c; c++)
        buf_printf(out, " %s", (*c)->name);
    buf_text(out, "'\n        ;;\n");
    for (const struct command *const *c = all_commands; *c; c++) {
        buf_printf(out, "    *:%s)\n        flags='--help", (*c)->name);
        add_each_option(out, *c, add_bash_flag);
        buf_text(out, "'\n");
        add_each_option(out, *c, add_bash_choices);
        buf_text(out, "        ;;\n");
    }
    buf_text(out, "    esac\n    [[ $2 == -* ]] && words=$flags\n"
                  "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
                  "complete -o default -F _loopseal loopseal\n");
}

/* Inside single quotes, and inside a part of a specification that a bracket or a colon would end. */
static void add_zsh_text(struct buf *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        if (*c == '\'')
            buf_text(out, "'\\''");
        else
            buf_printf(out, "%s%c", strchr("[]:\\", *c) ? "\\" : "", *c);
    }
}

static void add_zsh_option(struct buf *out, const struct cli_option *o)
{
    buf_printf(out, " \\\n        %s", o->repeatable ? "'*'" : "");
    if (o->letter)
        buf_printf(out, "{-%c,--%s}'[", o->letter, o->name);
    else
        buf_printf(out, "--%s'[", o->name);
    add_zsh_text(out, o->help);
    buf_char(out, ']');
    if (has_choices(o)) {
        buf_text(out, ": :(");
        add_choices(out, o);
        buf_char(out, ')');
    } else if (o->value) {
        buf_char(out, ':');
        add_zsh_text(out, o->value);
        buf_text(out, ":_default");
    }
    buf_char(out, '\'');
}

void manual_zsh(struct buf *out)
{
    buf_text(out, "#compdef loopseal\n\nif ((CURRENT == 2)); then\n    local -a names=(\n");
    for (const struct command *const *c = all_commands; *c; c++) {
        buf_printf(out, "        '%s:", (*c)->name);
        add_zsh_text(out, (*c)->summary);
        buf_text(out, "'\n");
    }
    buf_text(out, "    )\n    _describe command names\n    return\nfi\n\n"
                  "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const struct command *const *c = all_commands; *c; c++) {
        buf_printf(out, "%s)\n    _arguments --help%s", (*c)->name, (*c)->operands ? " '*: :_default'" : "");
        add_each_option(out, *c, add_zsh_option);
        buf_text(out, "\n    ;;\n");
    }
    buf_text(out, "esac\n");
}
