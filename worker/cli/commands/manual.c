/* worker/cli/commands/manual.c: prints the reference, or a completion script. */
#include "worker/cli/manual/manual.h"
#include "worker/cli/common.h"

static const struct cli_option options[] = {
    {.name = "as", .value = "man|markdown|bash|zsh", .fallback = "man", .help = "what to print"},
    {0},
};

static enum status run(const struct args *args, struct error *err)
{
    static const char *const forms[] = {"man", "markdown", "bash", "zsh", NULL};
    static void (*const writers[])(struct buf *) = {manual_man, manual_markdown, manual_bash, manual_zsh};
    int form = 0;
    if (!args_choice(args, "as", forms, &form, err))
        return STATUS_FAILED;
    SCOPED_BUF(out);
    writers[form](&out);
    file_print(&out);
    return STATUS_CLEAN;
}

const struct command command_manual = {
    .name = "manual",
    .group = GROUP_UPKEEP,
    .summary = "print the man page, or completion for a shell",
    .description =
        "Prints the reference of all commands and options, as a man page or in Markdown, or a "
        "completion script for bash or zsh. 'make install' and the Debian package put the page and "
        "the scripts in place.",
    .example = "loopseal manual | man -l -",
    .options = {options},
    .run = run,
};
