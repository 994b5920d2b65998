#include "tests/bench/tool/load.h"

#include <stdio.h>

#include "core/base/instant.h"
#include "tests/bench/tool/tool.h"
#include "tests/unit/support/draw.h"

enum {
    CONTENT_SIZE = 512,
    CORPUS_SIZE = 1 << 20,
    CLAIM_EVERY = 10,
    STATED_AT = 15,
    RESTATED_AT = 35,
};

#define SESSION_KIND UINT32_MAX
#define FIRST_INSTANT INT64_C(1776384000000)

struct thread {
    uint32_t session, length, sent;
    struct hash latest;
};

struct load {
    struct load_plan plan;
    uint32_t next_session, unassigned;
    VEC(struct thread) open;
    uint64_t seed;
    struct buf corpus, scratch;

    struct load_item item;
    char session_id[UUID_SIZE], id[UUID_SIZE], ref_ids[2][UUID_SIZE], claim[24];
    struct slice refs[2];
    struct instant_text timestamp;
};

struct slice load_uuid(char text[static UUID_SIZE], uint32_t kind, uint32_t number)
{
    uint64_t seed = (uint64_t)kind << 32 | number;
    uint64_t halves[2];
    halves[0] = draw(&seed);
    halves[1] = draw(&seed) << 32 | number;
    for (int at = 0, digit = 0; at < UUID_SIZE; at++) {
        if (at == 8 || at == 13 || at == 18 || at == 23) {
            text[at] = '-';
        } else {
            text[at] = "0123456789abcdef"[halves[digit / 16] >> (60 - digit % 16 * 4) & 15];
            digit++;
        }
    }
    return (struct slice){text, UUID_SIZE};
}

/* Made-up words in sentences, with about one quote, line break or non-ASCII character in every 100 bytes. */
static void write_corpus(struct buf *out)
{
    static const char *const syllables[] = {"re", "ven",  "ue",  "mar", "gin", "the", "of",
                                            "so", "tool", "an",  "al",  "y",   "sis", "risk",
                                            "in", "to",   "con", "ex",  "ing", "42"};
    static const char *const breaks[] = {". ", ", ", ", ", ".\n", " \"", "\" ", " — ", "é "};
    for (uint64_t seed = 1; out->len < CORPUS_SIZE + CONTENT_SIZE + 1;) {
        for (uint32_t n = draw_below(&seed, 3) + 1; n > 0; n--)
            buf_text(out, syllables[draw_below(&seed, COUNT_OF(syllables))]);
        buf_text(out, draw_below(&seed, 10) ? " " : breaks[draw_below(&seed, COUNT_OF(breaks))]);
    }
}

static struct slice pick_content(const struct load *load, uint64_t *seed)
{
    for (;;) {
        const char *start = load->corpus.data + draw_below(seed, CORPUS_SIZE);
        if ((start[0] & 0xc0) != 0x80 && (start[CONTENT_SIZE] & 0xc0) != 0x80)
            return (struct slice){start, CONTENT_SIZE};
    }
}

static struct thread next_thread(uint32_t *session, uint32_t *unassigned)
{
    uint64_t seed = *session;
    uint32_t length = 40 + draw_below(&seed, 21);
    length = length < *unassigned ? length : *unassigned;
    *unassigned -= length;
    return (struct thread){.session = (*session)++, .length = length};
}

static bool has_cycle(const struct load_plan *plan, const struct thread *t)
{
    return t->session % plan->cycle_every == 0 && t->length > RESTATED_AT;
}

struct load_totals load_totals(struct load_plan plan)
{
    struct load_totals totals = {0};
    for (; plan.records > 0; totals.sessions++) {
        struct thread t = next_thread(&plan.first_session, &plan.records);
        totals.cycles += has_cycle(&plan, &t);
    }
    return totals;
}

struct load *load_new(struct load_plan plan)
{
    struct load *load = mem_new(1, sizeof *load);
    load->plan = plan;
    load->next_session = plan.first_session;
    load->unassigned = plan.records;
    write_corpus(&load->corpus);
    return load;
}

void load_free(struct load *load)
{
    free(load->open.items);
    buf_free(&load->corpus);
    buf_free(&load->scratch);
    free(load);
}

static void fill_record(struct load *load, struct thread *t, struct event *e)
{
    static const char *const agents[] = {"planner", "research", "analyst", "reviewer"};
    uint32_t n = t->sent;
    uint64_t seed = ~((uint64_t)t->session << 32 | n);
    e->id = load_uuid(load->id, t->session, n);
    e->type = n == 0 ? SLICE("plan") : n + 1 == t->length ? SLICE("decision") : SLICE("analysis");
    e->task_id = SLICE("quarterly-review");
    e->agent_id = slice_of(agents[draw_below(&seed, COUNT_OF(agents))]);
    load->timestamp = instant_text(FIRST_INSTANT + t->session * INT64_C(1000) + n * INT64_C(17));
    e->timestamp = slice_of(load->timestamp.text);
    e->layer = EVENT_DEFAULT;
    e->content = pick_content(load, &seed);
    if (n % CLAIM_EVERY == STATED_AT % CLAIM_EVERY) {
        snprintf(load->claim, sizeof load->claim, "finding-%u", n == RESTATED_AT ? STATED_AT : n);
        e->claim = slice_of(load->claim);
    }

    /* A claim may rest on what came before it was first stated. What came after it rests on the claim. */
    uint32_t sound = n == RESTATED_AT ? STATED_AT : n;
    load->item.closes_cycle = n == RESTATED_AT && has_cycle(&load->plan, t);
    e->refs = (struct slices){load->refs, n < 2 ? n : 2};
    if (n >= 1)
        load->refs[0] = load_uuid(load->ref_ids[0], t->session, (load->item.closes_cycle ? n : sound) - 1);
    if (n >= 2)
        load->refs[1] = load_uuid(load->ref_ids[1], t->session, draw_below(&seed, sound - 1));

    e->prev_hash = t->latest;
    event_digest_prose(e, &load->scratch);
    e->hash = e->digest;
    t->latest = e->hash;
}

struct load_item *load_next(struct load *load)
{
    while (load->open.count < load->plan.open && load->unassigned > 0)
        VEC_PUSH(load->open, next_thread(&load->next_session, &load->unassigned));
    if (load->open.count == 0)
        return NULL;

    struct thread *t = &load->open.items[draw_below(&load->seed, (uint32_t)load->open.count)];
    load->item = (struct load_item){.session = t->session, .position = t->sent + 1};
    struct event *e = &load->item.event;
    e->tenant = EVENT_DEFAULT;
    e->session_id = load_uuid(load->session_id, SESSION_KIND, t->session);
    if (t->sent < t->length) {
        fill_record(load, t, e);
        t->sent++;
    } else {
        e->kind = EVENT_FINALIZE;
        e->expected_records = t->length;
        *t = load->open.items[--load->open.count];
    }
    return &load->item;
}

void command_describe(char **words)
{
    uint32_t records = number_of(words[0]);
    struct load_totals totals = load_totals((struct load_plan){records, 1, USUAL_CYCLE_EVERY, 0});
    printf("{\"records\":%u,\"sessions\":%u,\"cycles\":%u,\"messages\":%u}\n", records, totals.sessions,
           totals.cycles, records + totals.sessions);
}
