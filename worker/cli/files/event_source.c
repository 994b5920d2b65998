#include "worker/cli/files/event_source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/canonical_json.h"
#include "schema/file/reader.h"
#include "worker/cli/common.h"
#include "worker/cli/display/words.h"
#include "worker/kafka/codec.h"
#include "worker/os/log.h"
#include "worker/os/progress.h"
#include "worker/os/system.h"

const struct option source_options[] = {
    {.name = "session", .value = "ID", .help = "the session of events that name none"},
    {.name = "finalize", .help = "at the end, finalize each unsealed session that has records"},
    {.name = "rules",
     .value = "FILE",
     .help = "a JSON map from each rule to the rules it depends on, put before each session"},
    {0},
};

static bool read_rules(struct event_source *f, const char *path, struct error *err)
{
    SCOPED_BUF(text);
    return file_read(path, EVENT_MAX_BYTES, &text, err) &&
           (rules_parse(buf_slice(&text), &f->rules, err) || error_prefix(err, "--rules %s", path));
}

static bool is_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

static bool cannot_read(const char *path, struct error *err)
{
    return error_set(err, ERROR_FATAL, "cannot read %s: %s", is_stdin(path) ? "standard input" : path,
                     strerror(errno));
}

bool source_open(struct event_source *f, struct error *err)
{
    f->started = system_ms();
    f->raw_event.warn = codec_warn;
    bool sized = true;
    const char *path;
    for (size_t i = 0; (path = args_operand(f->args, i)); i++) {
        struct stat status;
        if (is_stdin(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status) || access(path, R_OK))
            return cannot_read(path, err);
        if (S_ISDIR(status.st_mode))
            return error_set(err, ERROR_FATAL, "%s is a folder; name the files in it", path);
        sized = sized && S_ISREG(status.st_mode);
        f->bytes_total = sized ? f->bytes_total + (uint64_t)status.st_size : 0;
    }
    path = args_text(f->args, "rules");
    return !path || read_rules(f, path, err);
}

void source_close(struct event_source *f)
{
    progress_stop();
    rules_free(&f->rules);
    raw_event_free(&f->raw_event);
    buf_free(&f->scratch);
}

static void report(struct event_source *f, const struct error *why)
{
    const char *path = args_operand(f->args, f->file);
    f->rejected++;
    progress_hide();
    if (!f->json) {
        log_error("%s:%" PRId64 ": %s: %s", path, f->line, reject_name(why->reject), why->message);
        return;
    }
    struct buf *out = &f->scratch;
    out->len = 0;
    buf_text(out, "{\"output\":\"rejection\"");
    canonical_text(out, "code", slice_of(reject_name(why->reject)));
    canonical_text(out, "message", slice_of(why->message));
    canonical_text(out, "file", slice_of(path));
    canonical_int(out, "line", f->line);
    buf_text(out, "}\n");
    file_print(out);
}

/* Reports a rejection, or hands any other failure on. */
static bool settle(struct event_source *f, const struct error *why, struct error *err)
{
    if (why->reject == REJECT_NONE) {
        *err = *why;
        return false;
    }
    report(f, why);
    return true;
}

static bool offer(struct event_source *f, const struct event *e, struct error *err)
{
    struct error why;
    if (!f->take(f->context, e, &why))
        return settle(f, &why, err);
    progress_update(f->bytes_read, ++f->taken);
    return true;
}

static bool offer_in(struct event_source *f, struct slice tenant, struct slice session_id, struct event added,
                     struct error *err)
{
    added.tenant = tenant;
    added.session_id = session_id;
    added.leaf = event_leaf(&added, &f->scratch);
    return offer(f, &added, err);
}

static bool offer_with_rules(struct event_source *f, const struct event *e, struct error *err)
{
    bool fresh = false;
    if (f->rules.events.count)
        session_set_find(f->session_set, e, &fresh);
    for (size_t i = 0; fresh && i < f->rules.events.count; i++)
        if (!offer_in(f, e->tenant, e->session_id, f->rules.events.items[i], err))
            return false;
    return offer(f, e, err);
}

struct open_file {
    struct event_source *source;
    const char *path;
    int fd;
};

static bool pull(void *context, char *out, size_t room, size_t *got, struct error *err)
{
    struct open_file *file = context;
    /* A pipe may keep us waiting, and what was found so far should not wait with us. */
    (void)fflush(stdout);
    ssize_t count;
    do
        count = read(file->fd, out, room);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        return cannot_read(file->path, err);
    *got = (size_t)count;
    file->source->bytes_read += *got;
    return true;
}

static bool source_file(struct event_source *f, const char *path, struct error *err)
{
    struct open_file file = {f, path, is_stdin(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC)};
    if (file.fd < 0)
        return cannot_read(path, err);
    struct reader *reader = reader_new(pull, &file, &f->raw_event, slice_of(args_text(f->args, "session")));
    struct event e;
    struct error why;
    bool ok = true;
    uint64_t before = f->taken + f->rejected;
    for (enum step step; ok && (step = reader_next(reader, &e, &f->line, &why)) != STEP_END;) {
        f->incomplete = f->incomplete || step == STEP_LOST;
        ok = step == STEP_FOUND ? offer_with_rules(f, &e, err) : settle(f, &why, err);
    }
    if (ok && f->taken + f->rejected == before) {
        progress_hide();
        log_warning("%s holds no events", is_stdin(path) ? "standard input" : path);
    }
    reader_free(reader);
    close(file.fd);
    return ok;
}

bool source_files(struct event_source *f, struct error *err)
{
    progress_start("events", f->bytes_total);
    for (size_t i = 0; i < args_operand_count(f->args); i++) {
        f->file = i;
        if (!source_file(f, args_operand(f->args, i), err))
            return false;
    }
    f->line = 0;
    return true;
}

bool source_finalize(struct event_source *f, struct error *err)
{
    if (!args_switch(f->args, "finalize"))
        return true;
    if (f->incomplete && f->taken > 0) {
        progress_hide();
        log_warning("--finalize was not applied, because events are missing");
        return true;
    }
    for (size_t i = 0; i < f->session_set->opened.count; i++) {
        const struct session_summary *s = session_summary(f->session_set->opened.items[i]);
        if (s->state != SESSION_SEALED && s->record_count > 0 &&
            !offer_in(f, s->tenant, s->session_id, (struct event){.kind = EVENT_FINALIZE}, err))
            return false;
    }
    return true;
}

void source_add_count(struct buf *out, uint64_t count, const char *one, const char *many)
{
    buf_text(out, out->len ? ", " : "");
    words_count(out, (int64_t)count, one, many);
}

void source_summarize(const struct event_source *f, struct buf *summary)
{
    progress_stop();
    (void)fflush(stdout);
    source_add_count(summary, f->rejected, "rejected", "rejected");
    log_info("%s (%.1f s)", buf_string(summary), (double)(system_ms() - f->started) / 1000);
}
