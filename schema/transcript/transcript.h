/* schema/transcript/transcript.h: a chat with a model as records (docs/sending.md). It reads the messages of
 * OpenAI's Chat Completions and Responses, those of Anthropic's Messages, and Claude Code's session files. */
#ifndef SCHEMA_TRANSCRIPT_TRANSCRIPT_H
#define SCHEMA_TRANSCRIPT_TRANSCRIPT_H

#include "schema/event/raw_event.h"
#include "schema/event/read_step.h"

enum chat_form {
    CHAT_NONE,
    CHAT_CONVERSATION, /* An object with `messages`. */
    CHAT_MESSAGE,
    CHAT_OTHER_ROLE,  /* A message too if it follows one, and otherwise some other format. */
    CHAT_BOOKKEEPING, /* A line of Claude Code's that holds no message. */
    CHAT_MAYBE,       /* Bookkeeping too if messages stand beside it, and otherwise some other format. */
};

struct chat_object {
    enum chat_form form;
    struct slice session; /* The JSON text of the session that it names, or absent. */
};

/* The start of the object will do. */
struct chat_object chat_recognize(struct slice object);

/* One record to be. A tool's call and its result share one. */
struct chat_step {
    enum chat_step_kind {
        CHAT_TEXT,
        CHAT_REASONING,
        CHAT_TOOL,
    } kind;
    struct slice role, agent, timestamp;
    struct slice subagent; /* Claude Code's id of it; absent for the main agent. */
    struct slice content;  /* Absent for a call that has no result. */
    struct slice tool, arguments, call_id;
    bool failed;
    int64_t line;
    size_t message;      /* The number of the message that it is from. */
    size_t next_same_id; /* The next call of that message with the same id, plus 1; or 0. */
};

/* The calls with one id that wait for their results, as step numbers plus 1. */
struct chat_waiting {
    size_t first, last;
};

/* One conversation, which is held whole, since a result changes an earlier record. Zero is empty. */
struct transcript {
    VEC(struct chat_step) steps;
    struct slice session_json; /* As chat_recognize gave it. */
    struct slice other_role;   /* The first that is none of the usual ones, or absent. */
    size_t messages;
    struct names call_ids, uuids;
    VEC(struct chat_waiting) waiting; /* For each of call_ids. */
    struct arena arena;

    size_t taken, last_answer;
    struct slice name, previous_id;
};

/* Adds a conversation or a message that starts on `line`, or nothing if it is invalid JSON. Copies what it
 * keeps. */
MUST_CHECK bool transcript_add(struct transcript *t, struct slice object, int64_t line, struct error *err);

/* Fills the raw event from the next step. `session` stands in if the transcript names none, and failing that
 * a hash of it does. After the last step it returns STEP_END, and the transcript is empty again. */
enum step transcript_take(struct transcript *t, struct slice session, struct raw_event *raw,
                          struct arena *arena, int64_t *line, struct error *err);
void transcript_free(struct transcript *t);

#endif
