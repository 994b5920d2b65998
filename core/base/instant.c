#include "core/base/instant.h"

#include <assert.h>

#define DAY_MS INT64_C(86400000)

static int64_t days_before_year(int64_t year)
{
    int64_t past = year - 1;
    return 365 * (year - 1970) + past / 4 - past / 100 + past / 400 - 477;
}

static int days_in_month(int64_t year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && days_before_year(year + 1) - days_before_year(year) == 366);
}

static void put_digits(char *out, int width, int64_t value)
{
    for (; width > 0; width--, value /= 10)
        out[width - 1] = (char)('0' + value % 10);
}

struct instant_text instant_text(int64_t instant)
{
    assert(instant >= 0 && instant <= INSTANT_MAX);
    int64_t day = instant / DAY_MS;
    int64_t year = 1970 + day / 365;
    while (days_before_year(year) > day)
        year--;
    day -= days_before_year(year);
    int month = 1;
    for (; month < 12 && day >= days_in_month(year, month); month++)
        day -= days_in_month(year, month);

    struct instant_text out = {"0000-00-00T00:00:00.000Z"};
    put_digits(out.text, 4, year);
    put_digits(out.text + 5, 2, month);
    put_digits(out.text + 8, 2, day + 1);
    put_digits(out.text + 11, 2, instant / 3600000 % 24);
    put_digits(out.text + 14, 2, instant / 60000 % 60);
    put_digits(out.text + 17, 2, instant / 1000 % 60);
    put_digits(out.text + 20, 3, instant % 1000);
    return out;
}

static bool take_char(struct slice *s, char c)
{
    bool found = s->len && s->ptr[0] == c;
    *s = slice_from(*s, found);
    return found;
}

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
        !take_char(&text, '-') || !take_digits(&text, 2, 31, &day) || month < 1 || day < 1 ||
        day > days_in_month(year, month))
        return false;
    int64_t ms = 0;
    if ((take_char(&text, 'T') || take_char(&text, ' ')) && !take_time(&text, &ms))
        return false;
    int64_t days = days_before_year(year) + day - 1;
    for (int m = 1; m < month; m++)
        days += days_in_month(year, m);
    *instant = days * DAY_MS + ms;
    return text.len == 0 && *instant >= 0 && *instant <= INSTANT_MAX;
}
