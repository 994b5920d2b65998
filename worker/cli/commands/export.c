/* worker/cli/commands/export.c: stored sessions as the events that made them. */
#include <inttypes.h>
#include <stdio.h>

#include "core/base/text.h"
#include "worker/cli/reading.h"
#include "worker/os/log.h"

static const struct cli_option options[] = {
    {.name = "state", .value = "STATE", .help = "only sessions that are open, waiting or sealed"},
    {.name = "no-content", .help = "give digests in place of content, intent and attributes"},
    {0},
};

static bool print_event(void *context, const struct entry *entry, struct error *err)
{
    struct buf *line = context;
    event_json(line, &entry->event);
    if (line->len > EVENT_MAX_BYTES)
        log_warning("as JSON, entry %" PRIu32
                    " of session %s is too large to be read back; --no-content avoids that",
                    entry->position, text_quote(entry->event.session_id).text);
    buf_char(line, '\n');
    file_print(line);
    return !ferror(stdout) || error_set(err, ERROR_FATAL, "cannot write to standard output");
}

/* All are looked up first, so that a wrong name leaves no half of an export. */
static bool export_named(const struct args *args, struct reading *r, bool with_prose, struct buf *line,
                         struct error *err)
{
    size_t count = args_operand_count(args);
    if (args_given(args, "state") || args_given(args, "since") || args_given(args, "until"))
        return error_set(err, ERROR_INPUT,
                         "name the sessions, or give --state, --since and --until; not both");
    struct session_view *sessions = arena_alloc(&r->arena, count, sizeof *sessions);
    for (size_t i = 0; i < count; i++)
        if (!reading_session(r, args_operand(args, i), &sessions[i], err) ||
            !reading_unpruned(&sessions[i], err))
            return false;
    for (const struct session_view *s = sessions; s < sessions + count; s++)
        if (!entry_each(r->db, s->id, s->tenant, s->session_id, with_prose, print_event, line, err))
            return false;
    return true;
}

static enum status run(const struct args *args, struct error *err)
{
    SCOPED_READING(r);
    SCOPED_BUF(line);
    bool with_prose = !args_switch(args, "no-content");
    int64_t pruned = 0;
    struct session_filter filter = {.state = slice_of(args_text(args, "state"))};
    bool ok = reading_period(args, &filter.last_event, err) && reading_open(&r, args, err) &&
              scope_whole_tenant(&r.scope, "an export", err) &&
              (args_operand_count(args)
                   ? export_named(args, &r, with_prose, &line, err)
                   : read_export(r.db, &r.scope, &filter, with_prose, print_event, &line, &pruned, err));
    if (pruned)
        log_warning("pruned sessions have no entries to export, and were left out: %" PRId64, pruned);
    return ok ? STATUS_CLEAN : STATUS_FAILED;
}

const struct command command_export = {
    .name = "export",
    .group = GROUP_UPKEEP,
    .operands = "[SESSION...]",
    .max_operands = -1,
    .summary = "write sessions as events in JSON Lines",
    .description =
        "Writes the entries of the named sessions, or of all in scope, from one snapshot. 'check' "
        "and 'send' read them back to the same roots. Prose that was withheld or erased is given by "
        "its digest. The output is JSON Lines with or without --json.",
    .example = "loopseal export --state sealed --until 2026-01-01 | gzip > 2025.jsonl.gz",
    .options = {database_options, scope_options, options, period_options, json_options},
    .run = run,
};
