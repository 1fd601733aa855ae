/* One instruction multiplies a quad of all 16 rows of a block, and sums in 32 bits. */
#include "gallery/kernel.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

#define VNNI __attribute__((target("avx512f,avx512vnni")))

/* Sixteen sums hide the instruction's latency, and share each load eight ways or two. */
enum { TILE = KERNEL_MAX_TILE, PAIR = 2 };

/* GCC copies sums of the type __m512i at every step, and leaves these in their registers. */
typedef int32_t block_sums __attribute__((vector_size(64)));

static bool supported(void) {
    return kernel_avx2.supported() && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512vnni");
}

/* Takes `width` blocks out of the set. Inlined with a constant `count` and `width`. */
VNNI __attribute__((always_inline)) static inline void
accumulate_blocks(const kernel_rows *rows, uint32_t *blocks, size_t width,
                  const code_segment *probes, size_t probe_stride, size_t count,
                  kernel_estimates *estimates) {
    size_t taken[PAIR];
    block_sums sums[PAIR][TILE];
    for (size_t side = 0; side < width; side++) {
        taken[side] = kernel_take_bit(blocks);
        for (size_t probe = 0; probe < count; probe++) {
            const int32_t *lanes = probes[probe * probe_stride].lane_sums;
            sums[side][probe] = (block_sums){0} - KERNEL_CODE_OFFSET * (lanes[0] + lanes[1]);
        }
    }
    for (size_t quad = 0; quad < rows->quads; quad++) {
        for (size_t side = 0; side < width; side++) {
            const uint8_t *codes = rows->codes + (taken[side] * rows->quads + quad) * KERNEL_STEP;
            if (count == 1) {
                __builtin_prefetch(codes + KERNEL_PREFETCH_DISTANCE);
            }
            for (size_t probe = 0; probe < count; probe++) {
                int32_t four = 0;
                memcpy(&four, probes[probe * probe_stride].codes + quad * CODES_QUAD, sizeof four);
                sums[side][probe] = (block_sums)_mm512_dpbusd_epi32(
                    (__m512i)sums[side][probe], _mm512_load_si512(codes), _mm512_set1_epi32(four));
            }
        }
    }
    for (size_t side = 0; side < width; side++) {
        size_t row = taken[side] * KERNEL_BLOCK;
        __m512 scales = _mm512_loadu_ps(rows->scales + row);
#pragma GCC unroll 8
        for (size_t probe = 0; probe < count; probe++) {
            __m512 part = _mm512_cvtepi32_ps((__m512i)sums[side][probe]) * scales;
            __m512 scale = _mm512_set1_ps(probes[probe * probe_stride].scale);
            float *estimate = estimates[probe] + row;
            _mm512_storeu_ps(estimate, _mm512_fmadd_ps(part, scale, _mm512_loadu_ps(estimate)));
        }
    }
}

VNNI static void accumulate_tile(const kernel_rows *rows, const code_segment *probes,
                                 size_t probe_stride, kernel_estimates *estimates) {
    uint32_t blocks = rows->blocks;
    while ((blocks & (blocks - 1)) != 0) {
        accumulate_blocks(rows, &blocks, PAIR, probes, probe_stride, TILE, estimates);
    }
    if (blocks != 0) {
        accumulate_blocks(rows, &blocks, 1, probes, probe_stride, TILE, estimates);
    }
}

VNNI static void accumulate_one(const kernel_rows *rows, const code_segment *probes,
                                size_t probe_stride, kernel_estimates *estimates) {
    for (uint32_t blocks = rows->blocks; blocks != 0;) {
        accumulate_blocks(rows, &blocks, 1, probes, probe_stride, 1, estimates);
    }
}

VNNI static uint32_t sift(const kernel_rows *rows, const kernel_test *test, const float *estimates,
                          uint16_t *passing) {
    kernel_test terms = *test;
    uint32_t live = 0;
    for (uint32_t blocks = rows->blocks; blocks != 0;) {
        size_t block = kernel_take_bit(&blocks);
        size_t row = block * KERNEL_BLOCK;
        __m512 best = KERNEL_BEST(
            terms, _mm512_loadu_ps(estimates + row), _mm512_loadu_ps(rows->errors + row),
            _mm512_loadu_ps(rows->tails + row), _mm512_loadu_ps(rows->lengths + row));
        passing[block] = _mm512_cmp_ps_mask(best, _mm512_set1_ps(terms.least), _CMP_GE_OQ);
        live |= (uint32_t)(passing[block] != 0) << block;
    }
    return live;
}

const kernel kernel_avx512vnni = {.name = "avx512vnni",
                                  .supported = supported,
                                  .range = CODES_FULL,
                                  .tile = TILE,
                                  .accumulate_tile = accumulate_tile,
                                  .accumulate_one = accumulate_one,
                                  .sift = sift,
                                  .dot = kernel_avx2_dot,
                                  .squared_distance = kernel_avx2_squared_distance};

#endif
