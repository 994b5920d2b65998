/* core/base/instant.h: milliseconds since 1970 in UTC, as Kafka stamps them. */
#ifndef CORE_BASE_INSTANT_H
#define CORE_BASE_INSTANT_H

#include <stdint.h>

#include "core/base/error.h"
#include "core/base/slice.h"

#define INSTANT_NONE INT64_C(-1)
#define INSTANT_MAX INT64_C(253402300799999) /* The end of the year 9999. */

static inline int64_t instant_or_none(int64_t ms)
{
    return ms >= 0 && ms <= INSTANT_MAX ? ms : INSTANT_NONE;
}

/* "2026-04-17T00:00:00.000Z". Requires 0 <= instant <= INSTANT_MAX. */
struct instant_text {
    char text[25];
};
struct instant_text instant_text(int64_t instant);

/* Reads YYYY-MM-DD, then optionally 'T' or a space, HH:MM[:SS[.fraction]] and Z or +HH[:MM]. No zone is UTC.
 */
MUST_CHECK bool instant_parse(struct slice text, int64_t *instant);

#endif
