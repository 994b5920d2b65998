#include "core/session/loops.h"

#include <inttypes.h>

#include "core/session/checks.h"

struct past_step {
    uint8_t fingerprint[FINGERPRINT_SIZE];
    uint32_t position : 31;
    uint32_t repeat : 1; /* The history held its fingerprint when it came. */
};

struct history {
    SMALL_VEC(struct past_step) steps; /* Oldest first. */
    bool reported;
};

struct loops {
    struct history calls, messages;
};

static bool alike(const struct past_step *a, const struct past_step *b)
{
    return memcmp(a->fingerprint, b->fingerprint, sizeof a->fingerprint) == 0;
}

static void append(struct history *h, const struct loop_step *step, uint32_t position)
{
    struct past_step new = {.position = position};
    memcpy(new.fingerprint, step->fingerprint, sizeof new.fingerprint);
    for (uint32_t i = 0; i < h->steps.count && !new.repeat; i++)
        new.repeat = alike(&h->steps.items[i], &new);
    if (h->steps.count == LOOP_HISTORY_STEPS)
        memmove(h->steps.items, h->steps.items + 1, --h->steps.count * sizeof new);
    SMALL_VEC_PUSH(h->steps, new);
}

/* `window` is how many of the latest steps were looked at, and `repeats` how many of those are repeats. */
static void raise_loop(struct session *s, const struct history *h, uint32_t window, uint32_t repeats)
{
    const struct past_step *steps = h->steps.items, *end = steps + h->steps.count;
    struct slice ids[LOOP_HISTORY_STEPS];
    size_t count = 0;
    for (const struct past_step *step = steps; step < end; step++) {
        bool takes_part = false;
        for (const struct past_step *recent = end - window; recent < end; recent++)
            takes_part |= recent->repeat && alike(recent, step);
        if (takes_part)
            ids[count++] = entry_id(s, step->position);
    }
    buf_printf(begin_recommendation(s),
               "%" PRIu32 " of the last %" PRIu32 " %s, where fewer than %" PRId32
               " are expected: the agent may be stuck.",
               repeats, window,
               h == &s->loops->calls ? "tool calls repeated an earlier call and got the same result"
                                     : "messages repeated an earlier one word for word",
               s->engine->policy.loop_repeats);
    raise_advisory(s, CHECK_AGENT_LOOP, (struct slices){ids, count}, (struct slices){ids, count});
}

void loops_add_step(struct session *s, const struct loop_step *step)
{
    if (s->loops && step->kind == LOOP_STEP_CALL) {
        s->loops->messages.steps.count = 0;
        s->loops->messages.reported = false;
    }
    if (!step->has_fingerprint || !s->engine->policy.loop_repeats)
        return;
    if (!s->loops)
        s->loops = mem_new(1, sizeof *s->loops);
    struct history *h = step->kind == LOOP_STEP_CALL ? &s->loops->calls : &s->loops->messages;
    append(h, step, s->entries.count);

    uint32_t window = h->steps.count < LOOP_WINDOW_STEPS ? h->steps.count : LOOP_WINDOW_STEPS;
    uint32_t repeats = 0;
    for (uint32_t i = h->steps.count - window; i < h->steps.count; i++)
        repeats += h->steps.items[i].repeat;
    if (repeats == 0) {
        h->reported = false;
    } else if (repeats >= (uint32_t)s->engine->policy.loop_repeats && !h->reported) {
        h->reported = true;
        raise_loop(s, h, window, repeats);
    }
}

size_t loops_bytes(const struct loops *loops)
{
    if (!loops)
        return 0;
    return heap_bytes(sizeof *loops) + SMALL_VEC_BYTES(loops->calls.steps) +
           SMALL_VEC_BYTES(loops->messages.steps);
}

void loops_free(struct loops *loops)
{
    if (!loops)
        return;
    free(loops->calls.steps.items);
    free(loops->messages.steps.items);
    free(loops);
}
