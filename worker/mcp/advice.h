/* worker/mcp/advice.h: what an advisory asks of the model that caused it. */
#ifndef WORKER_MCP_ADVICE_H
#define WORKER_MCP_ADVICE_H

#include "core/session/advisory.h"

/* Appends the advisory's public JSON object, with the member `advice`, as an item of an array. */
void advice_add_advisory(struct buf *out, const struct advisory *a);

#endif
