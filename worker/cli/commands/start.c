/* worker/cli/commands/start.c: opens a session with a session_start event. */
#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "pg/tables/session.h"
#include "worker/cli/common.h"
#include "worker/cli/display/objects.h"
#include "worker/cli/kafka_flags.h"
#include "worker/kafka/event_producer.h"
#include "worker/os/system.h"

static const struct cli_option options[] = {
    {.name = "intent", .value = "TEXT", .help = "what the session sets out to do"},
    {.name = "task", .value = "ID", .help = "the task that a session was started for"},
    {.name = "profile", .value = "ID,...", .help = "the rules and records that its agents are always given"},
    {0},
};

/* The worker has the last word; this spares the topic an event that is already known to fail. */
static bool check_unstarted(const struct args *args, const struct event *e, struct error *err)
{
    SCOPED_ARENA(arena);
    struct audit audit;
    struct session_row row;
    struct db *db = common_open_audit(args, &arena, &audit, err);
    bool ok = db && db_begin(db, DB_READ, err) && session_row_find(db, e->tenant, e->session_id, &row, err);
    db_free(db);
    if (!ok || !row.id)
        return ok;
    if (row.summary.start_position)
        return error_set(err, ERROR_INPUT, "ERR_SESSION_EXISTS: session %s has been started already",
                         text_quote(e->session_id).text);
    return row.summary.state != SESSION_SEALED ||
           error_set(err, ERROR_INPUT, "ERR_ALREADY_FINALIZED: session %s is sealed",
                     text_quote(e->session_id).text);
}

static void report(const struct args *args, const struct event *e)
{
    SCOPED_BUF(out);
    if (args_switch(args, "json")) {
        display_json_start(&out, NULL);
        canonical_text(&out, "tenant", e->tenant);
        canonical_text(&out, "session_id", e->session_id);
        display_json_end(&out);
    } else {
        text_add_visible(&out, e->session_id);
        buf_char(&out, '\n');
        file_print(&out);
    }
}

static enum status run(const struct args *args, struct error *err)
{
    SCOPED_ARENA(arena);
    struct uuid_text uuid = system_uuid();
    const char *name = args_operand(args, 0);
    struct event e = {.kind = EVENT_START,
                      .tenant = slice_of(args_text(args, "tenant")),
                      .session_id = slice_of(name ? name : uuid.text),
                      .content = slice_of(args_text(args, "intent")),
                      .task_id = slice_of(args_text(args, "task")),
                      .refs = args_list(args, "profile", &arena)};
    struct origin place = {.partition = -1};
    struct kafka_settings kafka;
    struct event_producer *event_producer =
        flags_kafka(args, &arena, &kafka, err) ? event_producer_open(&kafka, err) : NULL;
    bool ok = event_producer && event_producer_check(event_producer, &e, err) &&
              (!name || check_unstarted(args, &e, err)) &&
              event_producer_send(event_producer, &e, &place, err) &&
              event_producer_flush(event_producer, err);
    event_producer_close(event_producer);
    if (!ok)
        return STATUS_FAILED;
    report(args, &e);
    return STATUS_CLEAN;
}

const struct command command_start = {
    .name = "start",
    .group = GROUP_SESSION,
    .operands = "[SESSION]",
    .max_operands = 1,
    .summary = "open a session, and print its id",
    .description =
        "Sends a session_start event, and prints the session's id, a new UUID, once Kafka has it. A "
        "session needs no start; one gives it an intent, a task and a profile.\n\nGiven an id of your "
        "own, it first asks the database, and fails with ERR_SESSION_EXISTS if that session has been "
        "started.",
    .example = "session=$(loopseal start --intent 'Decide loan 4417' --profile rule:kyc)",
    .options = {kafka_options, database_options, tenant_options, options, json_options},
    .run = run,
};
