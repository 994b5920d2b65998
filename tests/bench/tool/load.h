/* The benchmark's events: sessions of 40 to 60 chained records, and then a finalize.
 *
 * A record has a UUID, 512 bytes of varied text and 2 refs. Every tenth has a claim, and one claim in each
 * session is restated: soundly, or so that it closes a cycle. A session's events follow from its number
 * alone, so every order of sending gives the same rows and roots. */
#ifndef TESTS_BENCH_TOOL_LOAD_H
#define TESTS_BENCH_TOOL_LOAD_H

#include "core/session/event.h"

enum {
    UUID_SIZE = 36,
    USUAL_CYCLE_EVERY = 100,
};

struct load_plan {
    uint32_t records;
    uint32_t open;        /* Sessions at a time, which take turns at random. */
    uint32_t cycle_every; /* One session in this many has a cycle. */
    uint32_t first_session;
};

/* It lasts until the next one. Its leaf is not set. */
struct load_item {
    struct event event;
    uint32_t session, position;
    bool closes_cycle;
};

struct load *load_new(struct load_plan plan);
void load_free(struct load *load);
/* NULL at the end. */
struct load_item *load_next(struct load *load);

struct load_totals {
    uint32_t sessions, cycles;
};
struct load_totals load_totals(struct load_plan plan);

/* An id that looks random, and whose last 8 digits are `number` in hex. */
struct slice load_uuid(char text[static UUID_SIZE], uint32_t kind, uint32_t number);

#endif
