#include "format/decimal.h"

#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

__attribute__((flatten)) const char *decimal_parse(const char *text, const char *end,
                                                   double *value) {
    auto result = fast_float::from_chars(text, end, *value);
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

uint64_t decimal_shortest(double value, int *exponent) {
    auto decimal = jkj::dragonbox::to_decimal(value);
    *exponent = decimal.exponent;
    return decimal.significand;
}
