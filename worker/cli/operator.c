#include "worker/cli/operator.h"

#include <pwd.h>
#include <unistd.h>

#include "core/base/text.h"

const struct cli_option operator_options[] = {
    {.name = "operator", .value = "NAME", .help = "who to record as doing this; your user name if not given"},
    {.name = "dry-run", .help = "say what would be done, and change nothing"},
    {0},
};

bool operator_name(const struct args *args, struct arena *arena, struct slice *name, struct error *err)
{
    SCOPED_BUF(text);
    const struct passwd *user = getpwuid(getuid());
    if (args_given(args, "operator"))
        buf_text(&text, args_text(args, "operator"));
    else if (user)
        text_add_storable(&text, slice_of(user->pw_name));
    else
        buf_printf(&text, "uid %u", (unsigned)getuid());
    *name = arena_copy(arena, buf_slice(&text));
    return (name->len && text_is_storable(*name)) ||
           error_set(err, ERROR_INPUT, "--operator is %s, and must be a name in UTF-8",
                     text_quote(*name).text);
}
