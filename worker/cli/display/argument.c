#include "worker/cli/display/argument.h"

#include <inttypes.h>

#include "core/base/text.h"
#include "worker/cli/display/objects.h"
#include "worker/cli/display/recent_steps.h"

enum {
    BRIEF_EDGES = 12,
    BRIEF_CHARACTERS = 320,
};

/* Text from the advisories, and then what the entries add to it, if anything. */
struct paragraph {
    struct slice lead;
    struct slice maker;     /* The record or rule to quote, for an edge of a cycle. */
    uint32_t loop_position; /* Or the entry that raised a loop, */
    struct slices loop_ids; /* the steps that take part, */
    struct slice loop_text; /* and their description. */
};

/* What is printed for a record or rule. */
struct quotation {
    struct slice id, text;
};

/* The advisories are read first and the entries after, since a connection streams one statement at a time. */
struct argument {
    bool full;
    struct arena arena;
    struct buf pending; /* Text for the next paragraph. */
    VEC(struct paragraph) paragraphs;
    VEC(struct slice) makers;
    VEC(struct quotation) quotations;
    uint32_t last_loop_position;
    struct recent_steps recent;
    size_t next_loop; /* No paragraph before this one still lacks its loop_text. */
};

static void end_paragraph(struct argument *a, struct slice maker)
{
    struct paragraph paragraph = {.lead = arena_copy(&a->arena, buf_slice(&a->pending)),
                                  .maker = arena_copy(&a->arena, maker)};
    VEC_PUSH(a->paragraphs, paragraph);
    if (maker.ptr)
        VEC_PUSH(a->makers, paragraph.maker);
    a->pending.len = 0;
}

static void add_cycle(struct argument *a, const struct advisory *cycle)
{
    const struct slice *nodes = cycle->records.items;
    /* Of a cycle that is cut, the last node listed has no known successor. */
    size_t known = cycle->records.count - (cycle->records.count < cycle->length), shown = 0;
    for (; shown < known && shown < cycle->entries.count && (a->full || shown < BRIEF_EDGES); shown++) {
        buf_text(&a->pending, "\n      ");
        text_add_visible(&a->pending, nodes[shown]);
        buf_text(&a->pending, cycle->graph == GRAPH_CHAIN ? " follows " : " rests on ");
        text_add_visible(&a->pending, nodes[(shown + 1) % cycle->records.count]);
        buf_char(&a->pending, '\n');
        end_paragraph(a, cycle->entries.items[shown]);
    }
    if (shown < cycle->length)
        buf_printf(&a->pending, "\n      and %zu more of its %" PRIu32 " edges\n", cycle->length - shown,
                   cycle->length);
}

static void add_loop(struct argument *a, const struct advisory *loop)
{
    struct slice *ids = arena_alloc(&a->arena, loop->entries.count, sizeof *ids);
    for (size_t i = 0; i < loop->entries.count; i++)
        ids[i] = arena_copy(&a->arena, loop->entries.items[i]);
    end_paragraph(a, (struct slice){0});
    struct paragraph *paragraph = &a->paragraphs.items[a->paragraphs.count - 1];
    paragraph->loop_position = a->last_loop_position = loop->position;
    paragraph->loop_ids = (struct slices){ids, loop->entries.count};
}

static bool take_advisory(void *context, const struct advisory_view *view, struct error *err)
{
    (void)err;
    struct argument *a = context;
    const struct advisory *advisory = &view->advisory;
    buf_char(&a->pending, '\n');
    display_advisory_view(&a->pending, view, false);
    if (advisory->check == CHECK_CIRCULAR_LOGIC && advisory->records.count)
        add_cycle(a, advisory);
    if (advisory->check == CHECK_AGENT_LOOP)
        add_loop(a, advisory);
    return true;
}

static bool take_maker(void *context, const struct entry_view *view, struct error *err)
{
    (void)err;
    struct argument *a = context;
    if (view->entry.conflict)
        return true;
    SCOPED_BUF(text);
    buf_text(&text, "        ");
    struct entry credited = view->entry;
    credited.event.agent_id = view->credited_agent;
    display_byline(&text, &credited);
    buf_char(&text, '\n');
    display_prose(&text, &view->entry.event, "        │ ", a->full ? 0 : BRIEF_CHARACTERS);
    VEC_PUSH(a->quotations, (struct quotation){arena_copy(&a->arena, view->entry.event.id),
                                               arena_copy(&a->arena, buf_slice(&text))});
    return true;
}

static bool take_step(void *context, const struct entry_view *view, struct error *err)
{
    (void)err;
    struct argument *a = context;
    if (view->entry.conflict)
        return true;
    recent_steps_add(&a->recent, &view->entry.event, a->full);
    for (; a->next_loop < a->paragraphs.count; a->next_loop++) {
        struct paragraph *paragraph = &a->paragraphs.items[a->next_loop];
        if (paragraph->loop_position > view->entry.position)
            break;
        if (paragraph->loop_position == view->entry.position) {
            SCOPED_BUF(text);
            recent_steps_describe(&text, &a->recent, paragraph->loop_ids);
            paragraph->loop_text = arena_copy(&a->arena, buf_slice(&text));
        }
    }
    return true;
}

static void print_paragraphs(struct argument *a)
{
    struct quotation *all = a->quotations.items;
    size_t count = a->quotations.count;
    if (count)
        qsort(all, count, sizeof *all, slice_order);
    end_paragraph(a, (struct slice){0});
    for (size_t i = 0; i < a->paragraphs.count; i++) {
        const struct paragraph *paragraph = &a->paragraphs.items[i];
        const struct quotation *t =
            count ? bsearch(&paragraph->maker, all, count, sizeof *all, slice_order) : NULL;
        buf_add(&a->pending, paragraph->lead);
        buf_add(&a->pending, paragraph->loop_text);
        if (t) {
            buf_add(&a->pending, t->text);
        } else if (paragraph->maker.ptr) {
            buf_text(&a->pending, "        ");
            text_add_visible(&a->pending, paragraph->maker);
            buf_text(&a->pending, ", which is no longer stored\n");
        }
        file_print(&a->pending);
    }
}

bool argument_print(struct reading *r, const struct session_view *session, bool full, struct error *err)
{
    struct argument a = {.full = full};
    struct advisory_filter its = {.session = session->id, .oldest_first = true};
    bool ok = read_advisory_views(r->db, &r->scope, &its, &(struct page){0}, take_advisory, &a, err);
    if (ok && a.makers.count) {
        struct entry_filter makers = {.ids = {a.makers.items, a.makers.count}, .credit = true};
        ok = read_entries(r->db, &r->scope, session, &makers, &(struct page){0}, take_maker, &a, err);
    }
    if (ok && a.last_loop_position)
        ok = read_entries(r->db, &r->scope, session, &(struct entry_filter){0},
                          &(struct page){.limit = a.last_loop_position}, take_step, &a, err);
    if (ok)
        print_paragraphs(&a);
    free(a.paragraphs.items);
    free(a.makers.items);
    free(a.quotations.items);
    recent_steps_free(&a.recent);
    buf_free(&a.pending);
    arena_free(&a.arena);
    return ok;
}
