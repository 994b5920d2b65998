/* core/session/loop_step.h: which records are tool calls or messages, and their fingerprints
 * (docs/advisories.md). A fingerprint is taken from the prose once and stored with the entry, so loops are
 * still found and verified after the prose is erased. */
#ifndef CORE_SESSION_LOOP_STEP_H
#define CORE_SESSION_LOOP_STEP_H

#include "core/base/arena.h"
#include "core/session/event.h"
#include "core/session/policy.h"

/* What `check` and `run` say at the first tool call, if the policy does not look for loops. */
#define LOOPS_NOTICE "the events include tool calls; --loops would report agents that repeat themselves"

/* The step of an event as it was delivered. None, in O(1), if the policy does not look for loops. Overwrites
 * `scratch`. */
struct loop_step loop_step_of(const struct event *e, const struct policy *policy, struct buf *scratch);
/* The same for a stored entry. One whose prose may have been erased keeps the step that it has. */
struct loop_step loop_step_recompute(const struct event *e, const struct policy *policy, struct buf *scratch);

static inline bool loop_step_equal(const struct loop_step *a, const struct loop_step *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Whether it has attributes that mark it as a tool call. */
bool event_is_tool_call(const struct event *e);

/* In WTF-8, with generated ids as they came. What the record lacks is absent. */
struct tool_call {
    struct slice name, arguments, result;
};
struct tool_call tool_call_of(const struct event *e, struct arena *arena);

#endif
