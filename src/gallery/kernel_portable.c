/* Plain C, shaped so that compilers turn it into NEON or SSE2. */
#include "gallery/kernel.h"

static bool supported(void) {
    return true;
}

static void accumulate(const kernel_rows *rows, const code_segment *probes, size_t probe_stride,
                       kernel_estimates *estimates) {
    enum { WIDTH = 16 };
    (void)probe_stride;
    int16_t repeated[CODES_SEGMENT / CODES_QUAD][WIDTH];
    for (size_t quad = 0; quad < rows->quads; quad++) {
        for (size_t i = 0; i < WIDTH; i++) {
            repeated[quad][i] = (int16_t)probes->codes[quad * CODES_QUAD + i % CODES_QUAD];
        }
    }
    for (uint32_t blocks = rows->blocks; blocks != 0;) {
        size_t block = kernel_take_bit(&blocks);
        const uint8_t *codes = rows->codes + block * rows->quads * KERNEL_STEP;
        int16_t sums[KERNEL_STEP] = {0};
        for (size_t quad = 0; quad < rows->quads; quad++, codes += KERNEL_STEP) {
            for (size_t at = 0; at < KERNEL_STEP; at += WIDTH) {
#pragma GCC unroll 1
                for (size_t i = 0; i < WIDTH; i++) {
                    int code = codes[at + i] - KERNEL_CODE_OFFSET;
                    sums[at + i] = (int16_t)(sums[at + i] + code * repeated[quad][i]);
                }
            }
        }
        for (size_t i = 0; i < KERNEL_BLOCK; i++) {
            const int16_t *parts = sums + i * CODES_QUAD;
            size_t row = block * KERNEL_BLOCK + i;
            int product = parts[0] + parts[1] + parts[2] + parts[3];
            estimates[0][row] += (float)product * rows->scales[row] * probes->scale;
        }
    }
}

static uint32_t sift(const kernel_rows *rows, const kernel_test *test, const float *estimates,
                     uint16_t *passing) {
    uint32_t live = 0;
    for (uint32_t blocks = rows->blocks; blocks != 0;) {
        size_t block = kernel_take_bit(&blocks);
        uint32_t bits = 0;
        for (size_t i = 0; i < KERNEL_BLOCK; i++) {
            size_t row = block * KERNEL_BLOCK + i;
            float best = KERNEL_BEST(*test, estimates[row], rows->errors[row], rows->tails[row],
                                     rows->lengths[row]);
            bits |= (uint32_t)(best >= test->least) << i;
        }
        passing[block] = (uint16_t)bits;
        live |= (uint32_t)(bits != 0) << block;
    }
    return live;
}

static double dot(const double *first, const double *second, size_t count) {
    return kernel_exact_sum(first, second, count, false);
}

static double squared_distance(const double *first, const double *second, size_t count) {
    return kernel_exact_sum(first, second, count, true);
}

const kernel kernel_portable = {.name = "portable",
                                .supported = supported,
                                .range = CODES_NARROW,
                                .tile = 1,
                                .accumulate_tile = accumulate,
                                .accumulate_one = accumulate,
                                .sift = sift,
                                .dot = dot,
                                .squared_distance = squared_distance};
