/* worker/cli/display/recent_steps.h: puts a loop in words. An agent_loop advisory holds only ids, so this
 * keeps the words of the steps that it can name: a session's latest calls and messages. */
#ifndef WORKER_CLI_DISPLAY_RECENT_STEPS_H
#define WORKER_CLI_DISPLAY_RECENT_STEPS_H

#include "core/session/event.h"

/* Oldest first. */
struct step_list {
    struct recent_step *items;
    size_t count, capacity;
};

/* Zero is empty. */
struct recent_steps {
    struct step_list calls, messages;
    enum loop_step_kind last_kind;
};

/* Takes the session's next record that is no conflict. Unless `full`, it keeps only the start of long prose.
 */
void recent_steps_add(struct recent_steps *recent, const struct event *e, bool full);
/* Appends, for the loop that the last record established: each step that recurs, how often, and what came
 * between. `ids` are the advisory's entries. */
void recent_steps_describe(struct buf *out, const struct recent_steps *recent, struct slices ids);
void recent_steps_free(struct recent_steps *recent);

#endif
