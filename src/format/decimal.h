/* C entry points to two C++ libraries. Use number.h instead. */
#ifndef FORMAT_DECIMAL_H
#define FORMAT_DECIMAL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *decimal_parse(const char *text, const char *end, double *value);

/* The fewest digits for which digits * 10^exponent reads back as `value`: finite, above zero. */
uint64_t decimal_shortest(double value, int *exponent);

#ifdef __cplusplus
}
#endif

#endif
