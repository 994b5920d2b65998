#include "worker/cli/manual/reference.h"

#include "worker/cli/help.h"

/* A set of options that this many commands take is described once, at the end. */
enum {
    SHARED_FROM = 3
};

static size_t count_sets(const struct command *command)
{
    size_t count = 0;
    while (count < COUNT_OF(command->options) && command->options[count])
        count++;
    return count;
}

static bool takes(const struct command *command, const struct cli_option *set)
{
    for (size_t i = 0; i < count_sets(command); i++)
        if (command->options[i] == set)
            return true;
    return false;
}

/* Among the commands before `end`; NULL for all of them. */
static size_t count_users(const struct cli_option *set, const struct command *end)
{
    size_t count = 0;
    for (const struct command *const *c = all_commands; *c != end; c++)
        count += takes(*c, set);
    return count;
}

static void write_command(struct buf *out, const struct markup *markup, const struct command *command)
{
    SCOPED_BUF(text);
    markup->subsection(out, command->name);
    buf_printf(&text, "loopseal %s [OPTION]...", command->name);
    if (command->operands)
        buf_printf(&text, " %s", command->operands);
    markup->code(out, buf_string(&text));
    markup->paragraphs(out, command->description);

    VEC(const struct cli_option *) own = {0};
    text.len = 0;
    for (size_t i = 0; i < count_sets(command); i++) {
        for (const struct cli_option *o = command->options[i]; o->name; o++) {
            if (count_users(command->options[i], NULL) < SHARED_FROM)
                VEC_PUSH(own, o);
            else
                buf_printf(&text, "%s--%s", text.len ? ", " : "Shared options: ", o->name);
        }
    }
    if (own.count)
        markup->options(out, own.items, own.count);
    free(own.items);
    if (text.len) {
        buf_char(&text, '.');
        markup->paragraphs(out, buf_string(&text));
    }
    if (command->example) {
        markup->paragraphs(out, "For example:");
        markup->code(out, command->example);
    }
}

static void write_shared_set(struct buf *out, const struct markup *markup, const struct cli_option *set)
{
    SCOPED_BUF(users);
    for (const struct command *const *c = all_commands; *c; c++)
        if (takes(*c, set))
            buf_printf(&users, "%s%s", users.len ? ", " : "For ", (*c)->name);
    buf_char(&users, ':');
    markup->paragraphs(out, buf_string(&users));

    VEC(const struct cli_option *) options = {0};
    for (const struct cli_option *o = set; o->name; o++)
        VEC_PUSH(options, o);
    markup->options(out, options.items, options.count);
    free(options.items);
}

void reference_write(struct buf *out, const struct markup *markup)
{
    markup->section(out, "Flags and variables");
    markup->paragraphs(
        out,
        "Every option is a flag and an environment variable, and the flag wins. The variable of an option "
        "that may be repeated holds one value a line. A duration is a whole number with one of the units "
        "ms, s, m, h and d. The PG* variables and the password file of libpq work as they do for psql.");
    markup->section(out, "Exit status");
    markup->paragraphs(out, "0 means that nothing was found. 1 means findings: advisories, differences or a "
                            "failed verification. 2 means that the job could not be done in full.");

    for (int group = 0; group < GROUP_COUNT; group++) {
        markup->section(out, command_group_title((enum command_group)group));
        for (const struct command *const *c = all_commands; *c; c++)
            if ((int)(*c)->group == group)
                write_command(out, markup, *c);
    }

    markup->section(out, "Shared options");
    for (const struct command *const *c = all_commands; *c; c++) {
        for (size_t i = 0; i < count_sets(*c); i++) {
            const struct cli_option *set = (*c)->options[i];
            if (count_users(set, *c) == 0 && count_users(set, NULL) >= SHARED_FROM)
                write_shared_set(out, markup, set);
        }
    }
}
