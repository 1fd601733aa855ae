/* Repeatable pseudo-random numbers (SplitMix64), for splits and subsamples. Not for secrets. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <math.h>
#include <stdint.h>

/* Scrambles a number; also serves as a hash of it. */
static inline uint64_t random_mix(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

/* Any value of `state` is a seed. */
static inline uint64_t random_next(uint64_t *state) {
    *state += 0x9e3779b97f4a7c15U;
    return random_mix(*state);
}

/* At least 0 and below 1. */
static inline double random_uniform(uint64_t *state) {
    return (double)(random_next(state) >> 11) * 0x1p-53;
}

static inline double random_normal(uint64_t *state) {
    double radius = sqrt(-2 * log(1 - random_uniform(state)));
    return radius * cos(2 * M_PI * random_uniform(state));
}

#endif
