#include "schema/file/reader.h"

#include "schema/file/file_reader.h"
#include "schema/json/fields.h"

struct held_event {
    struct slice json;
    struct place place;
};

struct reader {
    struct file_context shared;
    struct file_reader *file; /* NULL before the first and after the last. */
    size_t files_opened;

    VEC(struct held_event) held;
    size_t held_given;
    struct arena held_json;
};

struct reader *reader_new(const struct trace_settings *settings)
{
    struct reader *r = mem_new(1, sizeof *r);
    r->shared.traces.settings = *settings;
    r->shared.raw_event.warn = settings->warn;
    return r;
}

void reader_free(struct reader *r)
{
    if (!r)
        return;
    file_reader_free(r->file);
    raw_event_free(&r->shared.raw_event);
    arena_free(&r->shared.arena);
    traces_free(&r->shared.traces);
    free(r->held.items);
    arena_free(&r->held_json);
    free(r);
}

void reader_open(struct reader *r, stream_pull pull, void *context)
{
    file_reader_free(r->file);
    r->shared.place.file = r->files_opened++;
    r->shared.place.group++;
    r->file = file_reader_new(pull, context, &r->shared);
}

void reader_finish(struct reader *r)
{
    file_reader_free(r->file);
    r->file = NULL;
}

static bool is_holding(const struct reader *r)
{
    return !r->shared.traces.settings.each_span && traces_pending(&r->shared.traces);
}

size_t reader_held(const struct reader *r)
{
    return is_holding(r) ? r->shared.traces.spans.all.count + r->held.count : 0;
}

static void hold(struct reader *r, const struct event *e)
{
    struct buf *json = &r->shared.raw_event.scratch;
    json->len = 0;
    event_json(json, e);
    VEC_PUSH(r->held, (struct held_event){arena_copy(&r->held_json, buf_slice(json)), r->shared.place});
    r->shared.place.group++;
}

/* Each held event follows the traces that began before it. */
static enum step next_held(struct reader *r, struct event *e, struct error *err)
{
    struct file_context *shared = &r->shared;
    const struct held_event *held = r->held_given < r->held.count ? &r->held.items[r->held_given] : NULL;
    arena_reset(&shared->arena);
    enum step step = traces_take(&shared->traces, held ? held->place.group : SIZE_MAX, &shared->raw_event,
                                 &shared->arena, &shared->place, err);
    if (step == STEP_END && held) {
        r->held_given++;
        shared->place = held->place;
        step = json_read_fields(&shared->raw_event, held->json, &shared->arena, err) ? STEP_FOUND
                                                                                     : STEP_REJECTED;
    }
    return file_context_finish(shared, step, e, err);
}

enum step reader_next(struct reader *r, struct event *e, struct place *place, struct error *err)
{
    enum step step;
    if (r->file)
        while ((step = file_reader_next(r->file, e, err)) == STEP_FOUND && is_holding(r))
            hold(r, e);
    else
        step = next_held(r, e, err);
    *place = r->shared.place;
    return step;
}
