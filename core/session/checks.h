/* core/session/checks.h: turns what a check found into an advisory of the entry being applied. */
#ifndef CORE_SESSION_CHECKS_H
#define CORE_SESSION_CHECKS_H

#include "core/session/state.h"

struct evidence {
    enum check check;
    enum graph_kind graph;
    struct slices records; /* Uncut. The texts must last as long as the outcome; the list need not. */
    const uint32_t *entries;
    size_t entry_count;
};

/* How many more advisories of this check the entry may raise: 0 at the limit, and while restoring. */
static inline uint32_t raise_room(const struct session *s, enum check check)
{
    uint32_t limit = (uint32_t)s->engine->policy.max_advisories;
    uint32_t count = s->summary.advisory_counts[check];
    return s->engine->event && count < limit ? limit - count : 0;
}

/* The advisories of the session so far. */
uint32_t raise_total(const struct session *s);

/* Starts the recommendation of the next advisory. */
static inline struct buf *raise_sentence(const struct session *s)
{
    s->engine->sentence.len = 0;
    return &s->engine->sentence;
}

/* Each of these does nothing without room. The first two take the sentence as it stands. */
void raise_advisory(struct session *s, const struct evidence *evidence);
/* For a check whose `records` are its `entries`. */
void raise_on_entries(struct session *s, enum check check, const uint32_t *entries, size_t count);
/* `makers` are the entries that made the cycle's edges, in step, from any one of them. */
void raise_cycle(struct session *s, enum graph_kind graph, const uint32_t *makers, size_t length);

#endif
