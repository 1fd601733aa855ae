/* Numbers as text. */
#include "base/random.h"
#include "format/number.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void numbers_take_their_shortest_form(void **state) {
    (void)state;
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0"},           {-0.0, "-0.0"},     {1200, "1200"}, {-0.25, "-0.25"},
                 {0.0001, "0.0001"}, {1.5e-7, "1.5e-7"}, {1e15, "1e15"}, {5e-324, "5e-324"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[NUMBER_TEXT_SIZE];
        assert_int_equal(number_format(cases[i].value, text), strlen(cases[i].text));
        assert_string_equal(text, cases[i].text);
    }
}

static void any_double_reads_back_exactly(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        uint64_t bits = random_next(&seed);
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        int exponent = 0;
        value = i % 2 == 0 ? value : ldexp(frexp(value, &exponent), i % 90 - 30);
        char text[NUMBER_TEXT_SIZE];
        const char *end = text + number_format(value, text);
        double read = 0;
        assert_ptr_equal(number_parse(text, end, &read), end);
        assert_true(isnan(value) || (read == value && strtod(text, NULL) == value));
    }
}

static void a_vector_is_refused_at_its_first_bad_number(void **state) {
    (void)state;
    rlda_error error;
    rlda_input doubles = rlda_vector((double[]){-1e30, 1e30, 1e31, NAN}, 4);
    assert_int_equal(number_check_vector(&doubles, &error), RLDA_UNUSABLE);
    assert_non_null(strstr(error.message, "[2] is 1e31"));
    doubles.width = 2;
    assert_int_equal(number_check_vector(&doubles, &error), RLDA_OK);
    rlda_input floats = {RLDA_FLOAT32, 3, 1, (float[]){1, NAN, 3}};
    assert_int_equal(number_check_vector(&floats, &error), RLDA_UNUSABLE);
    assert_non_null(strstr(error.message, "[1] is NaN"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_take_their_shortest_form),
        cmocka_unit_test(any_double_reads_back_exactly),
        cmocka_unit_test(a_vector_is_refused_at_its_first_bad_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
