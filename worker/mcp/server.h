/* worker/mcp/server.h: the Model Context Protocol on standard input and output, one JSON-RPC message a line.
 *
 * It keeps no state, so it serves revision 2026-07-28 and those with `initialize` side by side. */
#ifndef WORKER_MCP_SERVER_H
#define WORKER_MCP_SERVER_H

#include "worker/mcp/backend.h"

/* Answers until the input ends. `session_id` is for starts and records that name none, and may be absent. */
MUST_CHECK bool mcp_serve(struct backend *backend, struct slice session_id, struct error *err);

#endif
