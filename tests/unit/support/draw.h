/* Seeded random numbers that are the same with every C library (Steele, Lea and Flood's SplitMix64). */
#ifndef TESTS_UNIT_SUPPORT_DRAW_H
#define TESTS_UNIT_SUPPORT_DRAW_H

#include <stdint.h>

static inline uint64_t draw(uint64_t *seed)
{
    uint64_t z = *seed += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

static inline uint32_t draw_below(uint64_t *seed, uint32_t bound)
{
    return (uint32_t)((draw(seed) >> 32) * bound >> 32);
}

/* Fills `order` with the numbers [0, count), shuffled. */
static inline void draw_order(uint64_t *seed, uint32_t *order, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = draw_below(seed, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

#endif
