#include "schema/event/number_text.h"

#include <assert.h>
#include <math.h>
#include <openssl/bn.h>
#include <stdio.h>

#include "core/base/buf.h"

/* The number digits * 10^exponent. */
struct decimal {
    unsigned long long digits;
    int exponent;
};

static bool reads_back(struct decimal d, double number, bool single)
{
    char text[40];
    (void)snprintf(text, sizeof text, "%llue%d", d.digits, d.exponent);
    return (single ? strtof(text, NULL) : strtod(text, NULL)) == number;
}

/* Requires a finite number that is not negative. */
static struct decimal shortest(double number, bool single)
{
    for (int precision = 0;; precision++) {
        char text[40], *at = text;
        (void)snprintf(text, sizeof text, "%.*e", precision, number);
        struct decimal d = {0};
        for (; *at != 'e'; at++)
            d.digits = *at == '.' ? d.digits : d.digits * 10 + (unsigned)(*at - '0');
        d.exponent = (int)strtol(at + 1, NULL, 10) - precision;
        if (reads_back(d, number, single))
            return d;
        /* The gap above a power of two is twice that below, so the nearest may fail where the next does not.
         */
        d.digits++;
        if (reads_back(d, number, single))
            return d;
    }
}

/* Appends digits * 10^exponent with no exponent. */
static void add_plain(struct buf *out, const char *digits, int exponent)
{
    int count = (int)strlen(digits), point = count + exponent;
    for (int at = point > 0 ? 0 : point - 1; at < count || at < point; at++) {
        if (at == point)
            buf_char(out, '.');
        buf_char(out, at >= 0 && at < count ? digits[at] : '0');
    }
}

static struct slice floating_text(double number, bool single, struct arena *arena)
{
    if (isnan(number))
        return SLICE("NaN");
    if (isinf(number))
        return number < 0 ? SLICE("-Infinity") : SLICE("Infinity");
    SCOPED_BUF(out);
    buf_text(&out, signbit(number) ? "-" : "");
    struct decimal d = shortest(fabs(number), single);
    char digits[24];
    int point = snprintf(digits, sizeof digits, "%llu", d.digits) + d.exponent;
    if (point > -6 && point <= 21)
        add_plain(&out, digits, d.exponent);
    else
        buf_printf(&out, "%c%s%se%+d", digits[0], digits[1] ? "." : "", digits + 1, point - 1);
    return arena_copy(arena, buf_slice(&out));
}

struct slice number_text_double(double number, struct arena *arena)
{
    return floating_text(number, false, arena);
}

struct slice number_text_float(float number, struct arena *arena)
{
    return floating_text(number, true, arena);
}

struct slice number_text_decimal(struct slice unscaled, uint32_t scale, struct arena *arena)
{
    assert(unscaled.len <= DECIMAL_MAX_BYTES && scale <= DECIMAL_MAX_SCALE);
    bool negative = unscaled.len > 0 && unscaled.ptr[0] & 0x80;
    unsigned char bytes[DECIMAL_MAX_BYTES] = {0};
    for (size_t i = 0; i < unscaled.len; i++)
        bytes[i] = (unsigned char)(negative ? ~unscaled.ptr[i] : unscaled.ptr[i]);
    BIGNUM *magnitude = BN_bin2bn(bytes, (int)unscaled.len, NULL);
    char *digits = magnitude && BN_add_word(magnitude, negative) ? BN_bn2dec(magnitude) : NULL;
    if (!digits)
        abort(); /* No memory. */
    SCOPED_BUF(out);
    buf_text(&out, negative ? "-" : "");
    add_plain(&out, digits, -(int)scale);
    OPENSSL_free(digits);
    BN_free(magnitude);
    return arena_copy(arena, buf_slice(&out));
}
