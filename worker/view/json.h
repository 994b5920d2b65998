/* worker/view/json.h: the public JSON of what pg/query reads, the same on the command line and in the API.
 *
 * Each function appends the members of an object, and the caller writes the braces. */
#ifndef WORKER_VIEW_JSON_H
#define WORKER_VIEW_JSON_H

#include "pg/query/read.h"

void session_view_members(struct buf *out, const struct session_view *s);
void entry_view_members(struct buf *out, const struct entry_view *view);
void seal_view_members(struct buf *out, const struct seal_view *s);
/* Bytes that are UTF-8 are given as `key` and `payload`, and others as `key_base64` and `payload_base64`. */
void rejection_members(struct buf *out, const struct rejection *r);

#endif
