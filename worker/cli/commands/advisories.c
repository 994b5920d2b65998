/* worker/cli/commands/advisories.c: lists the advisories in scope. */
#include "worker/cli/display/objects.h"
#include "worker/cli/reading.h"

static const struct option options[] = {
    {.name = "session", .value = "ID", .help = "only this session"},
    {.name = "check", .value = "NAME", .help = "only this check, such as circular_logic"},
    {.name = "severity", .value = "LEVEL", .help = "only HIGH, MED or LOW"},
    {.name = "agent", .value = "ID", .help = "only those that an entry of this agent raised"},
    {.name = "decision-hash", .value = "HEX", .help = "only the advisory with this decision_hash"},
    {0},
};

static bool print_advisory(void *context, const struct advisory *a, struct error *err)
{
    (void)err;
    const struct reading *r = context;
    SCOPED_BUF(out);
    if (r->json) {
        DISPLAY_JSON(&out, NULL, advisory_members, a);
    } else {
        display_advisory(&out, a, true);
        file_print(&out);
    }
    return true;
}

/* A mistyped name must not pass for a session without findings. Several tenants may have it. */
static bool check_exists(struct reading *r, const char *name, struct error *err)
{
    struct session_view session;
    struct error why;
    if (reading_session(r, name, &session, &why) || session.id)
        return true;
    *err = why;
    return false;
}

static enum status run(const struct args *args, struct error *err)
{
    SCOPED_READING(r);
    struct page page;
    const char *session = args_operand(args, 0);
    struct advisory_filter filter = {.session_id = slice_of(session ? session : args_text(args, "session")),
                                     .check = slice_of(args_text(args, "check")),
                                     .severity = slice_of(args_text(args, "severity")),
                                     .agent_id = slice_of(args_text(args, "agent")),
                                     .decision_hash = slice_of(args_text(args, "decision-hash"))};
    if (!reading_page(args, &page, err) || !reading_period(args, &filter.stored, err) ||
        !reading_open(&r, args, err) ||
        !read_advisories(r.db, &r.scope, &filter, &page, print_advisory, &r, err))
        return STATUS_FAILED;
    if (page.count == 0 && filter.session_id.ptr && !check_exists(&r, filter.session_id.ptr, err))
        return STATUS_FAILED;
    reading_end_page(&r, &page, "advisories");
    return page.count ? STATUS_FINDINGS : STATUS_CLEAN;
}

const struct command command_advisories = {
    .name = "advisories",
    .group = GROUP_READ,
    .operands = "[SESSION]",
    .max_operands = 1,
    .summary = "list advisories, newest first",
    .description = "Lists the advisories in scope, the last stored first, and exits with 1 if there are any. "
                   "--since and --until go by when an advisory was stored. 'show' gives the words behind one."
                   "\n\nWith --layer, an advisory is listed only if all that it names is in that layer.",
    .example = "loopseal advisories --check circular_logic --since 24h",
    .options = {database_options, scope_options, options, period_options, page_options, json_options},
    .run = run,
};
