/* schema/event/number_text.h: binary numbers as text. These texts are hashed, so they must never change. */
#ifndef SCHEMA_EVENT_NUMBER_TEXT_H
#define SCHEMA_EVENT_NUMBER_TEXT_H

#include "core/base/arena.h"

enum {
    DECIMAL_MAX_BYTES = 64, /* Over 150 digits. The conversion takes quadratic time. */
    DECIMAL_MAX_SCALE = 400,
};

/* The fewest digits that read back as the same number, laid out as ECMAScript's Number::toString does: 0.7,
 * 1, 1e+21, 1e-7, NaN, -Infinity. A negative zero keeps its sign. */
struct slice number_text_double(double number, struct arena *arena);
struct slice number_text_float(float number, struct arena *arena);

/* A big-endian two's-complement integer, with `scale` of its digits after the point: 0.65, -12.50, 7.
 * Requires both within the limits above. */
struct slice number_text_decimal(struct slice unscaled, uint32_t scale, struct arena *arena);

#endif
