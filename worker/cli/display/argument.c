#include "worker/cli/display/argument.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "worker/cli/display/objects.h"

enum {
    BRIEF_STEPS = 12,
    BRIEF_CHARACTERS = 320,
};

/* One edge of a cycle: what is printed before its maker's words. */
struct step {
    struct slice lead;
    struct slice maker; /* Absent if no words follow. */
};

/* What is printed for a record or rule. */
struct testimony {
    struct slice id, text;
};

/* The advisories are read first and the entries after, since a connection streams one statement at a time. */
struct argument {
    bool full;
    struct arena arena;
    struct buf pending; /* Text for the next step. */
    VEC(struct step) steps;
    VEC(struct slice) makers;
    VEC(struct testimony) testimonies;
};

static void add_step(struct argument *a, struct slice maker)
{
    struct step step = {arena_copy(&a->arena, buf_slice(&a->pending)), arena_copy(&a->arena, maker)};
    VEC_PUSH(a->steps, step);
    if (maker.ptr)
        VEC_PUSH(a->makers, step.maker);
    a->pending.len = 0;
}

static void add_cycle(struct argument *a, const struct advisory *cycle)
{
    const struct slice *nodes = cycle->records.items;
    /* Of a cycle that is cut, the last node listed has no known successor. */
    size_t known = cycle->records.count - (cycle->records.count < cycle->length), shown = 0;
    for (; shown < known && shown < cycle->entries.count && (a->full || shown < BRIEF_STEPS); shown++) {
        buf_text(&a->pending, "\n      ");
        text_add_visible(&a->pending, nodes[shown]);
        buf_text(&a->pending, cycle->graph == GRAPH_CHAIN ? " follows " : " rests on ");
        text_add_visible(&a->pending, nodes[(shown + 1) % cycle->records.count]);
        buf_char(&a->pending, '\n');
        add_step(a, cycle->entries.items[shown]);
    }
    if (shown < cycle->length)
        buf_printf(&a->pending, "\n      and %zu more of its %" PRIu32 " edges\n", cycle->length - shown,
                   cycle->length);
}

static bool take_advisory(void *context, const struct advisory *advisory, struct error *err)
{
    (void)err;
    struct argument *a = context;
    buf_char(&a->pending, '\n');
    display_advisory(&a->pending, advisory, false);
    if (advisory->check == CHECK_CIRCULAR_LOGIC && advisory->records.count)
        add_cycle(a, advisory);
    return true;
}

static bool take_entry(void *context, const struct entry_view *view, struct error *err)
{
    (void)err;
    struct argument *a = context;
    if (view->entry.conflict)
        return true;
    SCOPED_BUF(text);
    buf_text(&text, "        ");
    display_byline(&text, &view->entry);
    buf_char(&text, '\n');
    display_prose(&text, &view->entry.event, "        │ ", a->full ? 0 : BRIEF_CHARACTERS);
    VEC_PUSH(a->testimonies, (struct testimony){arena_copy(&a->arena, view->entry.event.id),
                                                arena_copy(&a->arena, buf_slice(&text))});
    return true;
}

static void print_steps(struct argument *a)
{
    struct testimony *all = a->testimonies.items;
    size_t count = a->testimonies.count;
    if (count)
        qsort(all, count, sizeof *all, slice_order);
    add_step(a, (struct slice){0});
    for (size_t i = 0; i < a->steps.count; i++) {
        const struct step *step = &a->steps.items[i];
        const struct testimony *t =
            count ? bsearch(&step->maker, all, count, sizeof *all, slice_order) : NULL;
        buf_add(&a->pending, step->lead);
        if (t) {
            buf_add(&a->pending, t->text);
        } else if (step->maker.ptr) {
            buf_text(&a->pending, "        ");
            text_add_visible(&a->pending, step->maker);
            buf_text(&a->pending, ", which is no longer stored\n");
        }
        file_print(&a->pending);
    }
}

bool argument_print(struct reading *r, const struct session_view *session, bool full, struct error *err)
{
    struct argument a = {.full = full};
    struct advisory_filter its = {.session = session->id, .oldest_first = true};
    bool ok = read_advisories(r->db, &r->scope, &its, &(struct page){0}, take_advisory, &a, err);
    if (ok && a.makers.count) {
        struct entry_filter makers = {.ids = {a.makers.items, a.makers.count}};
        ok = read_entries(r->db, &r->scope, session, &makers, &(struct page){0}, take_entry, &a, err);
    }
    if (ok)
        print_steps(&a);
    free(a.steps.items);
    free(a.makers.items);
    free(a.testimonies.items);
    buf_free(&a.pending);
    arena_free(&a.arena);
    return ok;
}
