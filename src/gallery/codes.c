/* The loops run over whole quads with a sum for each place, so that compilers can vectorise them
 * without reordering any addition. */
#include "gallery/codes.h"

#include <math.h>

/* Rounding adds at most 1 to a pair, and 0.5 * sqrt(64) to a lane. */
static const float PAIR_LIMIT = 126.9F;
static const float LANE_LIMIT = 176.9F;

/* A smaller segment is left to the error term, which keeps subnormal numbers out of the kernels. */
static const float SMALLEST_SCALE = 1e-12F;

/* Returns the scale, and adds the segment's sum of squares to `energy`. */
static float choose_scale(const float *unit, size_t quads, double *energy) {
    float squares[CODES_QUAD] = {0};
    float pairs[2] = {0};
    for (size_t quad = 0; quad < quads; quad++, unit += CODES_QUAD) {
        for (size_t i = 0; i < CODES_QUAD; i++) {
            squares[i] += unit[i] * unit[i];
        }
        for (size_t lane = 0; lane < 2; lane++) {
            float pair = fabsf(unit[2 * lane]) + fabsf(unit[2 * lane + 1]);
            pairs[lane] = pair > pairs[lane] ? pair : pairs[lane];
        }
    }
    float lanes[2] = {squares[0] + squares[1], squares[2] + squares[3]};
    *energy += lanes[0] + lanes[1];
    float scale = fmaxf(fmaxf(pairs[0], pairs[1]) / PAIR_LIMIT,
                        sqrtf(fmaxf(lanes[0], lanes[1])) / LANE_LIMIT);
    return fmaxf(scale, SMALLEST_SCALE);
}

/* Returns the sum of the squared errors. Overwrites `unit`. */
static double round_segment(float *unit, size_t quads, code_segment *segment) {
    float scale = segment->scale;
    float inverse = 1 / scale;
    int32_t codes[CODES_SEGMENT];
    for (size_t i = 0; i < quads * CODES_QUAD; i++) {
        codes[i] = (int32_t)(unit[i] * inverse + 128.5F) - 128;
        segment->codes[i] = (int8_t)codes[i];
        unit[i] -= scale * (float)codes[i];
    }
    float errors[CODES_QUAD] = {0};
    int32_t sums[CODES_QUAD] = {0};
    for (size_t at = 0; at < quads * CODES_QUAD; at += CODES_QUAD) {
        for (size_t i = 0; i < CODES_QUAD; i++) {
            errors[i] += unit[at + i] * unit[at + i];
            sums[i] += codes[at + i];
        }
    }
    segment->lane_sums[0] = sums[0] + sums[1];
    segment->lane_sums[1] = sums[2] + sums[3];
    return (errors[0] + errors[1]) + (errors[2] + errors[3]);
}

float codes_encode(const double *vector, size_t dimension, double length, code_segment *segments) {
    double inverse = length > 0 ? 1 / length : 0;
    double tail = 0;
    double error = 0;
    for (size_t index = codes_segments(dimension); index-- > 0;) {
        const double *numbers = vector + index * CODES_SEGMENT;
        size_t rest = dimension - index * CODES_SEGMENT;
        size_t count = rest < CODES_SEGMENT ? rest : CODES_SEGMENT;
        float unit[CODES_SEGMENT] = {0};
        for (size_t i = 0; i < count; i++) {
            unit[i] = (float)(numbers[i] * inverse);
        }
        size_t quads = codes_quads(dimension, index);
        segments[index].tail = (float)sqrt(tail);
        segments[index].scale = choose_scale(unit, quads, &tail);
        error += round_segment(unit, quads, &segments[index]);
    }
    return (float)sqrt(error);
}
