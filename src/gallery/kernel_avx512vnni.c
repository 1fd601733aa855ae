/* One instruction multiplies a quad of all 16 rows of a block. */
#include "gallery/kernel.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

#define VNNI __attribute__((target("avx512f,avx512vnni")))

enum { TILE = KERNEL_MAX_TILE };

static bool supported(void) {
    return kernel_avx2.supported() && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512vnni");
}

VNNI static void accumulate_tile(const kernel_rows *rows, const code_segment *probes,
                                 size_t probe_stride, kernel_estimates *estimates) {
    size_t quads = rows->quads;
    for (uint32_t blocks = rows->blocks; blocks != 0;) {
        size_t block = kernel_take_bit(&blocks);
        const uint8_t *codes = rows->codes + block * quads * KERNEL_STEP;
        __m512i sums[TILE];
        for (size_t probe = 0; probe < TILE; probe++) {
            const int32_t *lanes = probes[probe * probe_stride].lane_sums;
            sums[probe] = _mm512_set1_epi32(-KERNEL_CODE_OFFSET * (lanes[0] + lanes[1]));
        }
        for (size_t quad = 0; quad < quads; quad++, codes += KERNEL_STEP) {
            __m512i step = _mm512_loadu_si512(codes);
            for (size_t probe = 0; probe < TILE; probe++) {
                int32_t four = 0;
                memcpy(&four, probes[probe * probe_stride].codes + quad * CODES_QUAD, sizeof four);
                sums[probe] = _mm512_dpbusd_epi32(sums[probe], step, _mm512_set1_epi32(four));
            }
        }
        size_t row = block * KERNEL_BLOCK;
        __m512 scales = _mm512_loadu_ps(rows->scales + row);
        for (size_t probe = 0; probe < TILE; probe++) {
            __m512 part = _mm512_mul_ps(_mm512_cvtepi32_ps(sums[probe]), scales);
            __m512 scale = _mm512_set1_ps(probes[probe * probe_stride].scale);
            float *estimate = estimates[probe] + row;
            _mm512_storeu_ps(estimate, _mm512_fmadd_ps(part, scale, _mm512_loadu_ps(estimate)));
        }
    }
}

const kernel kernel_avx512vnni = {.name = "avx512vnni",
                                  .supported = supported,
                                  .tile = TILE,
                                  .accumulate_tile = accumulate_tile,
                                  .accumulate_one = kernel_avx2_accumulate_one,
                                  .sift = kernel_avx2_sift,
                                  .dot = kernel_avx2_dot,
                                  .squared_distance = kernel_avx2_squared_distance};

#endif
