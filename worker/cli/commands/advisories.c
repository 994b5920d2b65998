/* worker/cli/commands/advisories.c: lists the advisories in scope, or follows them as they are stored. */
#include <stdio.h>

#include "worker/cli/display/objects.h"
#include "worker/cli/reading.h"
#include "worker/os/log.h"
#include "worker/os/shutdown.h"
#include "worker/os/system.h"

enum {
    POLL_MS = 250,
};

static const struct cli_option options[] = {
    {.name = "follow", .letter = 'f', .help = "list the latest, oldest first, and then each as it is stored"},
    {0},
};

static bool print_advisory(void *context, const struct advisory_view *view, struct error *err)
{
    (void)err;
    const struct reading *r = context;
    SCOPED_BUF(out);
    if (r->json)
        DISPLAY_JSON(&out, NULL, advisory_view_members, view);
    else
        display_advisory_view(&out, view, true);
    file_print(&out);
    return true;
}

static bool ignore_advisory(void *context, const struct advisory *a, struct error *err)
{
    (void)context;
    (void)a;
    (void)err;
    return true;
}

/* Prints the latest page->limit, oldest first. */
static bool print_latest(struct reading *r, struct advisory_filter filter, struct page *page,
                         struct error *err)
{
    if (page->limit && !read_advisories(r->db, &r->scope, &filter, page, ignore_advisory, NULL, err))
        return false;
    *page = (struct page){.cursor = page->next ? page->next - 1 : 0};
    filter.oldest_first = true;
    return read_advisory_views(r->db, &r->scope, &filter, page, print_advisory, r, err);
}

/* Prints what was committed since the snapshot `seen`, and moves that on. After a failure it stays, so the
 * next call may repeat some and misses none. */
static bool print_new(struct reading *r, struct advisory_filter filter, struct buf *seen, bool *found,
                      struct error *err)
{
    struct page page = {0};
    filter.after_snapshot = buf_slice(seen);
    filter.oldest_first = true;
    bool ok = db_begin(r->db, DB_READ, err) &&
              read_advisory_views(r->db, &r->scope, &filter, &page, print_advisory, r, err) &&
              read_snapshot(r->db, seen, err);
    db_rollback(r->db);
    *found |= page.count > 0;
    return ok;
}

static enum status follow(struct reading *r, const struct advisory_filter *filter, struct page *page,
                          struct error *err)
{
    SCOPED_BUF(seen);
    struct shutdown *shutdown = shutdown_begin(STATUS_CLEAN);
    bool ok = print_latest(r, *filter, page, err) && read_snapshot(r->db, &seen, err);
    bool found = page->count > 0, failing = false;
    db_rollback(r->db);
    while (ok && fflush(stdout) == 0 && !shutdown_stopping(shutdown)) {
        system_sleep_ms(POLL_MS);
        struct error why;
        bool read = print_new(r, *filter, &seen, &found, &why);
        if (!read && why.code != ERROR_RETRY) {
            *err = why;
            ok = false;
        } else if (!read && !failing) {
            log_warning("%s; trying again", why.message);
        }
        failing = !read;
    }
    shutdown_end(shutdown);
    return !ok ? STATUS_FAILED : found ? STATUS_FINDINGS : STATUS_CLEAN;
}

static bool check_follow(const struct args *args, struct page *page, struct error *err)
{
    static const char *const others[] = {"until", "cursor", "dismissed"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (args_given(args, others[i]))
            return error_set(err, ERROR_INPUT, "--follow cannot go with --%s; give one of them", others[i]);
    if (args_given(args, "since") && !args_given(args, "limit"))
        page->limit = 0;
    return true;
}

static enum status run(const struct args *args, struct error *err)
{
    SCOPED_READING(r);
    struct page page;
    struct advisory_filter filter;
    bool following = args_switch(args, "follow");
    if (!reading_page(args, &page, err) || !reading_advisory_filter(args, &filter, err) ||
        (following && !check_follow(args, &page, err)) || !reading_open(&r, args, err))
        return STATUS_FAILED;
    if (following)
        return follow(&r, &filter, &page, err);
    if (!read_advisory_views(r.db, &r.scope, &filter, &page, print_advisory, &r, err))
        return STATUS_FAILED;
    return reading_end_advisories(&r, &filter, &page, err);
}

const struct command command_advisories = {
    .name = "advisories",
    .group = GROUP_READ,
    .operands = "[SESSION]",
    .max_operands = 1,
    .summary = "list advisories, newest first",
    .description =
        "Lists the advisories in scope, the last stored first, and exits with 1 if there are any that "
        "are not dismissed. --since and --until go by when an advisory was stored. 'show' gives the words "
        "behind one.\n\nWith --layer, an advisory is listed only if all that it names is in that layer.",
    .example = "loopseal advisories --check circular_logic --since 24h",
    .options = {database_options, scope_options, advisory_filter_options, options, period_options,
                page_options, json_options},
    .run = run,
};
