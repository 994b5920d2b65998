#include "core/base/instant.h"

#include <assert.h>
#include <stdio.h>
#include <time.h>

struct instant_text instant_text(int64_t instant)
{
    assert(instant >= 0 && instant <= INSTANT_MAX);
    struct instant_text out;
    struct tm parts;
    size_t len = strftime(out.text, sizeof out.text, "%FT%T", gmtime_r(&(time_t){instant / 1000}, &parts));
    (void)snprintf(out.text + len, sizeof out.text - len, ".%03uZ", (unsigned)(instant % 1000));
    return out;
}

static bool take_char(struct slice *s, char c)
{
    bool found = s->len && s->ptr[0] == c;
    *s = slice_from(*s, found);
    return found;
}

/* strptime would also take short fields and white space. */
static bool take_digits(struct slice *s, size_t width, int max, int *value)
{
    int sum = 0;
    for (size_t i = 0; i < width; i++) {
        if (i >= s->len || s->ptr[i] < '0' || s->ptr[i] > '9')
            return false;
        sum = sum * 10 + s->ptr[i] - '0';
    }
    *s = slice_from(*s, width);
    *value = sum;
    return sum <= max;
}

static bool take_time(struct slice *s, int64_t *ms)
{
    int hour, minute, second = 0, digit;
    if (!take_digits(s, 2, 23, &hour) || !take_char(s, ':') || !take_digits(s, 2, 59, &minute) ||
        (take_char(s, ':') && !take_digits(s, 2, 59, &second)))
        return false;
    *ms = ((hour * 60 + minute) * 60 + second) * INT64_C(1000);
    if (take_char(s, '.'))
        for (int64_t unit = 100; take_digits(s, 1, 9, &digit); unit /= 10)
            *ms += digit * unit;
    if (take_char(s, 'Z') || s->len == 0)
        return true;

    int64_t sign = take_char(s, '+') ? 1 : take_char(s, '-') ? -1 : 0;
    minute = 0;
    if (sign == 0 || !take_digits(s, 2, 23, &hour) ||
        ((take_char(s, ':') || s->len) && !take_digits(s, 2, 59, &minute)))
        return false;
    *ms -= sign * (hour * 60 + minute) * 60000;
    return true;
}

bool instant_parse(struct slice text, int64_t *instant)
{
    int year, month, day;
    if (!take_digits(&text, 4, 9999, &year) || !take_char(&text, '-') || !take_digits(&text, 2, 12, &month) ||
        !take_char(&text, '-') || !take_digits(&text, 2, 31, &day))
        return false;
    int64_t ms = 0;
    if ((take_char(&text, 'T') || take_char(&text, ' ')) && !take_time(&text, &ms))
        return false;
    /* timegm moves a day that does not exist into another month. */
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *instant = timegm(&date) * INT64_C(1000) + ms;
    return text.len == 0 && date.tm_mon == month - 1 && *instant >= 0 && *instant <= INSTANT_MAX;
}
