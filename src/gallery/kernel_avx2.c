/* Sums stay in 16-bit lanes for a whole segment, which halves the multiplications that widening at
 * each step would take. They may wrap on the way; narrow codes end in range. */
#include "gallery/kernel.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2")))
#define AVX2_FMA __attribute__((target("avx2,fma")))

enum { TILE = 4, HALF = KERNEL_BLOCK / 2 };

static bool supported(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

/* The sums that cancel the offset of the rows' codes. */
AVX2 static inline __m256i starting_sums(const code_segment *probe) {
    uint32_t low = (uint16_t)(-KERNEL_CODE_OFFSET * probe->lane_sums[0]);
    uint32_t high = (uint16_t)(-KERNEL_CODE_OFFSET * probe->lane_sums[1]);
    return _mm256_set1_epi32((int32_t)(low | high << 16));
}

/* Inlined with a constant `count`, so that the sums live in registers. */
AVX2_FMA __attribute__((always_inline)) static inline void
accumulate(const kernel_rows *rows, const code_segment *probes, size_t probe_stride, size_t count,
           kernel_estimates *estimates) {
    __m256i starts[TILE];
    for (size_t probe = 0; probe < count; probe++) {
        starts[probe] = starting_sums(&probes[probe * probe_stride]);
    }
    size_t quads = rows->quads;
    for (uint32_t blocks = rows->blocks; blocks != 0;) {
        size_t block = kernel_take_bit(&blocks);
        const uint8_t *codes = rows->codes + block * quads * KERNEL_STEP;
        __m256i sums[TILE][2];
        for (size_t probe = 0; probe < count; probe++) {
            sums[probe][0] = sums[probe][1] = starts[probe];
        }
#pragma GCC unroll 2
        for (size_t quad = 0; quad < quads; quad++, codes += KERNEL_STEP) {
            if (count == 1) {
                __builtin_prefetch(codes + KERNEL_PREFETCH_DISTANCE);
            }
            __m256i low = _mm256_load_si256((const __m256i *)codes);
            __m256i high = _mm256_load_si256((const __m256i *)codes + 1);
            for (size_t probe = 0; probe < count; probe++) {
                int32_t four = 0;
                memcpy(&four, probes[probe * probe_stride].codes + quad * CODES_QUAD, sizeof four);
                __m256i each = _mm256_set1_epi32(four);
                sums[probe][0] = _mm256_add_epi16(sums[probe][0], _mm256_maddubs_epi16(low, each));
                sums[probe][1] = _mm256_add_epi16(sums[probe][1], _mm256_maddubs_epi16(high, each));
            }
        }
        for (size_t half = 0; half < 2; half++) {
            size_t row = block * KERNEL_BLOCK + half * HALF;
            __m256 scales = _mm256_loadu_ps(rows->scales + row);
            for (size_t probe = 0; probe < count; probe++) {
                __m256i products = _mm256_madd_epi16(sums[probe][half], _mm256_set1_epi16(1));
                __m256 part = _mm256_mul_ps(_mm256_cvtepi32_ps(products), scales);
                __m256 scale = _mm256_set1_ps(probes[probe * probe_stride].scale);
                float *estimate = estimates[probe] + row;
                _mm256_storeu_ps(estimate, _mm256_fmadd_ps(part, scale, _mm256_loadu_ps(estimate)));
            }
        }
    }
}

AVX2_FMA static void accumulate_tile(const kernel_rows *rows, const code_segment *probes,
                                     size_t probe_stride, kernel_estimates *estimates) {
    accumulate(rows, probes, probe_stride, TILE, estimates);
}

AVX2_FMA static void accumulate_one(const kernel_rows *rows, const code_segment *probes,
                                    size_t probe_stride, kernel_estimates *estimates) {
    accumulate(rows, probes, probe_stride, 1, estimates);
}

AVX2_FMA static uint32_t sift(const kernel_rows *rows, const kernel_test *test,
                              const float *estimates, uint16_t *passing) {
    kernel_rows view = *rows;
    kernel_test terms = *test;
    uint32_t live = 0;
    while (view.blocks != 0) {
        size_t block = kernel_take_bit(&view.blocks);
        uint32_t bits = 0;
        for (size_t half = 0; half < 2; half++) {
            size_t row = block * KERNEL_BLOCK + half * HALF;
            __m256 best = KERNEL_BEST(
                terms, _mm256_loadu_ps(estimates + row), _mm256_loadu_ps(view.errors + row),
                _mm256_loadu_ps(view.tails + row), _mm256_loadu_ps(view.lengths + row));
            __m256 passes = _mm256_cmp_ps(best, _mm256_set1_ps(terms.least), _CMP_GE_OQ);
            bits |= (uint32_t)_mm256_movemask_ps(passes) << (half * HALF);
        }
        passing[block] = (uint16_t)bits;
        live |= (uint32_t)(bits != 0) << block;
    }
    return live;
}

/* Without FMA, so that scores do not depend on the kernel. */
AVX2 double kernel_avx2_dot(const double *first, const double *second, size_t count) {
    return kernel_exact_sum(first, second, count, false);
}

AVX2 double kernel_avx2_squared_distance(const double *first, const double *second, size_t count) {
    return kernel_exact_sum(first, second, count, true);
}

const kernel kernel_avx2 = {.name = "avx2",
                            .supported = supported,
                            .range = CODES_NARROW,
                            .tile = TILE,
                            .accumulate_tile = accumulate_tile,
                            .accumulate_one = accumulate_one,
                            .sift = sift,
                            .dot = kernel_avx2_dot,
                            .squared_distance = kernel_avx2_squared_distance};

#endif
