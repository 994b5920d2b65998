/* worker/mcp/json_members.h: the members of a JSON object, each as it was written.
 *
 * Jansson would refuse a lone surrogate and respell a number, and a record's hash covers both. */
#ifndef WORKER_MCP_JSON_MEMBERS_H
#define WORKER_MCP_JSON_MEMBERS_H

#include "core/base/arena.h"
#include "core/base/error.h"

struct json_member {
    struct slice key, value;
};

struct json_members {
    struct json_member *items;
    size_t count;
};

/* Reads an object, or with '[' an array, whose items have no key. An absent text is an empty one. After a
 * failure, *out has the members before the fault. They point into `json` and `arena`. */
MUST_CHECK bool json_members_read(struct slice json, char opener, struct arena *arena,
                                  struct json_members *out, struct error *err);
/* Absent if it is missing or null. */
struct slice json_members_get(const struct json_members *m, const char *key);
/* The text of a member that is a string, else absent. */
struct slice json_members_text(const struct json_members *m, const char *key, struct arena *arena);

#endif
