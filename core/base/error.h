/* core/base/error.h: the one error type. The code tells the caller what to do next; the message is for
 * people. */
#ifndef CORE_BASE_ERROR_H
#define CORE_BASE_ERROR_H

#include <stdbool.h>

#define MUST_CHECK __attribute__((warn_unused_result))

enum error_code {
    ERROR_INPUT = 1, /* This input can never succeed: set it aside and go on. */
    ERROR_RETRY,     /* The same call may succeed later: back off, and record no progress. */
    ERROR_FATAL,     /* Going on cannot help, or could lose or corrupt data: stop. */
};

/* Why an event was rejected. The names are public; the numbers are not. */
enum reject {
    REJECT_NONE,
    REJECT_MALFORMED,
    REJECT_INVALID_FIELD,
    REJECT_UNKNOWN_SCHEMA,
    REJECT_TOO_LARGE,
    REJECT_PRUNED,
    REJECT_SESSION_EXISTS,
    REJECT_ALREADY_FINALIZED,
    REJECT_NO_RECORDS,
    REJECT_SESSION_FULL,
    REJECT_COUNT,
};

struct error {
    enum error_code code;
    enum reject reject; /* Set by error_reject alone. */
    char message[768];  /* One line of valid UTF-8, whatever was formatted into it. */
};

/* Each of these fills *err and returns false, so that failing takes one statement. */
__attribute__((format(printf, 3, 4))) bool error_set(struct error *err, enum error_code code,
                                                     const char *format, ...);
/* An ERROR_INPUT that rejects an event. */
__attribute__((format(printf, 3, 4))) bool error_reject(struct error *err, enum reject reject,
                                                        const char *format, ...);
/* Puts "<context>: " before the message, and keeps the codes. */
__attribute__((format(printf, 2, 3))) bool error_prefix(struct error *err, const char *format, ...);

/* "ERR_MALFORMED" and so on. */
const char *reject_name(enum reject reject);

#endif
