#include "worker/audit/inventory/patterns.h"

#include <strings.h>

#include "worker/os/system.h"

static void read_version(const char *comment, struct slice *version)
{
    static const char key[] = "version:";
    comment += strspn(comment, "# \t");
    if (strncasecmp(comment, key, sizeof key - 1) != 0)
        return;
    comment += sizeof key - 1;
    *version = slice_of(comment + strspn(comment, " \t"));
}

/* The locale is fixed, so that the environment cannot change what matches. */
static bool compile(const char *path, struct pattern *p, struct error *err)
{
    locale_t before = uselocale(system_utf8_locale());
    int code = regcomp(&p->compiled, p->line->text.ptr, REG_EXTENDED | REG_ICASE | REG_NOSUB | REG_NEWLINE);
    uselocale(before);
    if (code == 0)
        return true;
    char why[128];
    regerror(code, &p->compiled, why, sizeof why);
    return error_set(err, ERROR_INPUT, "%s, line %zu is not an extended regular expression: %s", path,
                     p->line->number, why);
}

bool patterns_read(const char *path, struct arena *arena, struct patterns *out, struct error *err)
{
    struct list_file file;
    if (!list_file_read(path, arena, &file, err))
        return false;
    const char *slash = strrchr(path, '/');
    *out = (struct patterns){.source = slice_of(slash ? slash + 1 : path),
                             .version = SLICE("1"),
                             .digest = file.digest,
                             .items = arena_alloc(arena, file.count, sizeof *out->items)};
    for (const struct list_line *line = file.lines; line < file.lines + file.count; line++) {
        if (line->comment) {
            read_version(line->text.ptr, &out->version);
            continue;
        }
        /* As a pattern, ["secret"] is a set of letters, and would match nearly everything. */
        if (out->count == 0 && (slice_starts(line->text, SLICE("[\"")) || line->text.ptr[0] == '{'))
            return error_set(err, ERROR_INPUT, "%s looks like JSON; write one pattern a line", path);
        out->items[out->count].line = line;
        if (!compile(path, &out->items[out->count], err))
            return false;
        out->count++;
    }
    return true;
}

void patterns_free(struct patterns *p)
{
    for (size_t i = 0; i < p->count; i++)
        regfree(&p->items[i].compiled);
    *p = (struct patterns){0};
}

bool pattern_matches(const struct pattern *p, struct slice text)
{
    locale_t before = uselocale(system_utf8_locale());
    bool found = false;
    for (const char *at = text.ptr; !found && at <= text.ptr + text.len; at += strlen(at) + 1)
        found = regexec(&p->compiled, at, 0, NULL, 0) == 0;
    uselocale(before);
    return found;
}
