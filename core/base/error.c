#include "core/base/error.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/base/text.h"

/* Messages reach PostgreSQL and Kafka headers. Libraries' messages span lines, and a cut can split a
 * character, so runs of white space become one space and broken bytes become '?'. */
static void sanitize(char *message)
{
    struct slice in = slice_of(message);
    size_t out = 0;
    for (size_t at = 0; at < in.len;) {
        uint32_t point;
        size_t width = text_decode(slice_from(in, at), &point);
        if (width == 0 || text_is_surrogate(point)) {
            message[out++] = '?';
            width = width ? width : 1;
        } else if (point > ' ' && point != 0x7f) {
            memmove(message + out, message + at, width);
            out += width;
        } else if (out > 0 && message[out - 1] != ' ') {
            message[out++] = ' ';
        }
        at += width;
    }
    if (out > 0 && message[out - 1] == ' ')
        out--;
    message[out] = '\0';
}

/* Formats into a copy, because err->message may be among the arguments. */
__attribute__((format(printf, 2, 0))) static void format_message(struct error *err, const char *format,
                                                                 va_list args)
{
    char message[sizeof err->message];
    (void)vsnprintf(message, sizeof message, format, args);
    sanitize(message);
    memcpy(err->message, message, strlen(message) + 1);
}

bool error_set(struct error *err, enum error_code code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    format_message(err, format, args);
    va_end(args);
    err->code = code;
    err->reject = REJECT_NONE;
    return false;
}

bool error_reject(struct error *err, enum reject reject, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    format_message(err, format, args);
    va_end(args);
    err->code = ERROR_INPUT;
    err->reject = reject;
    return false;
}

bool error_prefix(struct error *err, const char *format, ...)
{
    struct error context;
    va_list args;
    va_start(args, format);
    format_message(&context, format, args);
    va_end(args);
    enum reject reject = err->reject;
    error_set(err, err->code, "%s: %s", context.message, err->message);
    err->reject = reject;
    return false;
}

const char *reject_name(enum reject reject)
{
    static const char *const names[REJECT_COUNT] = {
        [REJECT_MALFORMED] = "ERR_MALFORMED",
        [REJECT_INVALID_FIELD] = "ERR_INVALID_FIELD",
        [REJECT_UNKNOWN_SCHEMA] = "ERR_UNKNOWN_SCHEMA",
        [REJECT_TOO_LARGE] = "ERR_TOO_LARGE",
        [REJECT_PRUNED] = "ERR_PRUNED",
        [REJECT_SESSION_EXISTS] = "ERR_SESSION_EXISTS",
        [REJECT_ALREADY_FINALIZED] = "ERR_ALREADY_FINALIZED",
        [REJECT_NO_RECORDS] = "ERR_NO_RECORDS",
        [REJECT_SESSION_FULL] = "ERR_SESSION_FULL",
    };
    assert(reject > REJECT_NONE && reject < REJECT_COUNT);
    return names[reject];
}
