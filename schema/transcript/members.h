/* schema/transcript/members.h: the members that chat messages and their blocks have, looked up in JSON text.
 *
 * A value is its JSON text, in place. It is absent if the member is missing or null. */
#ifndef SCHEMA_TRANSCRIPT_MEMBERS_H
#define SCHEMA_TRANSCRIPT_MEMBERS_H

#include "schema/json/scan.h"

struct chat_members {
    struct slice messages, system;                                           /* A request. */
    struct slice role, content, name, refusal, timestamp;                    /* A message, */
    struct slice tool_calls, function_call, tool_call_id, reasoning_content; /* and one of OpenAI's. */
    struct slice type, text, thinking, summary;                              /* A block. */
    struct slice id, call_id, function, arguments, input;                    /* A call. */
    struct slice tool_use_id, output, is_error;                              /* A result. */
    struct slice message, session_id, agent_id, uuid, is_sidechain;          /* A line of Claude Code's, */
    struct slice leaf_uuid, is_snapshot_update; /* and one that holds no message. */
};

/* Goes as far as the first fault, and gives the member that has it the rest of the text. Anything but an
 * object has no members. */
struct chat_members chat_members_of(struct slice json);

/* Takes the next item of an array that starts as `rest`. False at its end, or if it is no array. */
bool chat_next_item(struct slice *rest, struct slice *item);

/* A string's text, or any other value as compact JSON with sorted keys, so that layout changes no hash.
 * Requires valid JSON. The result is in `arena`, and absent if the value is. */
struct slice chat_text(struct slice json, struct arena *arena);

/* True if the value is this string, in any letter case and with no escapes. */
bool chat_is(struct slice json, const char *word);

#endif
