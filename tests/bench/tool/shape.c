/* One session in a shape that is hard for an incremental graph, as JSON Lines. The content is short, so that
 * reading and hashing hide as little of the graph's cost as they can. */
#include <stdio.h>

#include "tests/bench/tool/load.h"
#include "tests/bench/tool/tool.h"
#include "tests/unit/support/draw.h"

enum {
    CLAIMS = 100,
    MAX_REFS = 3,
};

struct raw_event {
    uint32_t number, count;
    uint64_t seed;
    struct event event;
    struct slice refs[MAX_REFS];
    char id[UUID_SIZE], ref_ids[MAX_REFS][UUID_SIZE], claim[16];
};

static void cite(struct raw_event *d, uint32_t number)
{
    size_t i = d->event.refs.count++;
    d->refs[i] = load_uuid(d->ref_ids[i], 0, number);
}

static void link_chain(struct raw_event *d)
{
    if (d->number > 0)
        cite(d, d->number - 1);
}

static void link_ring(struct raw_event *d)
{
    cite(d, (d->number + d->count - 1) % d->count);
}

static void link_hub(struct raw_event *d)
{
    if (d->number > 0)
        cite(d, 0);
}

static void link_nowhere(struct raw_event *d)
{
    cite(d, d->count + 2 * d->number);
    cite(d, d->count + 2 * d->number + 1);
}

/* A claim rests only on claims with smaller numbers. */
static void link_claims(struct raw_event *d)
{
    uint32_t claim = draw_below(&d->seed, CLAIMS);
    snprintf(d->claim, sizeof d->claim, "%u", claim);
    d->event.claim = slice_of(d->claim);
    for (size_t i = 0; claim > 0 && i < 2; i++) {
        snprintf(d->ref_ids[i], UUID_SIZE, "claim:%u", draw_below(&d->seed, claim));
        d->refs[d->event.refs.count++] = slice_of(d->ref_ids[i]);
    }
}

static void link_dag(struct raw_event *d)
{
    while (d->number > 0 && d->event.refs.count < MAX_REFS)
        cite(d, draw_below(&d->seed, d->number));
}

enum arrival {
    IN_ORDER,
    NEWEST_FIRST,
    SHUFFLED,
};

static const struct shape {
    const char *name;
    void (*link)(struct raw_event *);
    enum arrival arrival;
} shapes[] = {
    {"chain", link_chain, IN_ORDER},
    {"reversed-chain", link_chain, NEWEST_FIRST},
    {"shuffled-chain", link_chain, SHUFFLED},
    {"ring", link_ring, IN_ORDER},
    {"hub", link_hub, IN_ORDER},
    {"unresolved", link_nowhere, IN_ORDER},
    {"claims", link_claims, IN_ORDER},
    {"shuffled-dag", link_dag, SHUFFLED},
};

/* hashes[n] is that of the record before record n. */
static void raw_event_record(struct raw_event *d, uint32_t number, const struct hash *hashes)
{
    d->number = number;
    d->seed = number;
    d->event = (struct event){
        .tenant = EVENT_DEFAULT,
        .session_id = SLICE("shape"),
        .id = load_uuid(d->id, 0, number),
        .type = number + 1 == d->count ? SLICE("decision") : SLICE("analysis"),
        .task_id = SLICE("t"),
        .agent_id = SLICE("a"),
        .timestamp = SLICE("now"),
        .content = SLICE("a thought"),
        .refs = {d->refs, 0},
        .prev_hash = hashes[number],
    };
}

static void print_shape(const struct shape *shape, uint32_t count)
{
    struct raw_event d = {.count = count};
    SCOPED_BUF(text);
    struct hash *hashes = mem_new((size_t)count + 1, sizeof *hashes);
    for (uint32_t n = 0; n < count; n++) {
        raw_event_record(&d, n, hashes);
        event_digest_prose(&d.event, &text);
        hashes[n + 1] = d.event.digest;
    }
    uint32_t *shuffled = mem_new(count, sizeof *shuffled);
    draw_order(&(uint64_t){1}, shuffled, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t n = shape->arrival == IN_ORDER   ? i
                     : shape->arrival == SHUFFLED ? shuffled[i]
                                                  : count - 1 - i;
        raw_event_record(&d, n, hashes);
        d.event.hash = hashes[n + 1];
        shape->link(&d);
        text.len = 0;
        event_json(&text, &d.event);
        puts(buf_string(&text));
    }
    free(shuffled);
    free(hashes);
}

void command_shape(char **words)
{
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        if (strcmp(shapes[i].name, words[0]) == 0) {
            print_shape(&shapes[i], number_of(words[1]));
            return;
        }
    }
    die("no shape is named %s", words[0]);
}
