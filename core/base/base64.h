/* core/base/base64.h: standard base64 with padding (RFC 4648, section 4), for short values. */
#ifndef CORE_BASE_BASE64_H
#define CORE_BASE_BASE64_H

#include "core/base/buf.h"
#include "core/base/error.h"

void base64_add(struct buf *out, const void *bytes, size_t len);
/* Replaces the contents of `out`. False unless `text` is exactly what base64_add would write. */
MUST_CHECK bool base64_parse(struct slice text, struct buf *out);

#endif
