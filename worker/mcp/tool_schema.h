/* worker/mcp/tool_schema.h: the declarations in tools.json, and arguments checked against them. */
#ifndef WORKER_MCP_TOOL_SCHEMA_H
#define WORKER_MCP_TOOL_SCHEMA_H

#include <jansson.h>

#include "worker/mcp/json_members.h"

/* The array of all tools. The caller releases it. */
json_t *tool_schema_load(void);
/* A tool's inputSchema, or NULL. */
json_t *tool_schema_find(const json_t *tools, struct slice name);
/* Checks the names, the types and what is required, and that a session or task could be one. Fails with
 * ERR_INVALID_FIELD. */
MUST_CHECK bool tool_schema_check(json_t *schema, const struct json_members *arguments, struct arena *arena,
                                  struct error *err);

#endif
