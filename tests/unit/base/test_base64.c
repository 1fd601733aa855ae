#include "base/base64.h"
#include "base/random.h"
#include "unit.h"

#include <string.h>

static void base64_round_trips_at_every_length(void **state) {
    (void)state;
    unsigned char bytes[200];
    uint64_t seed = 2;
    for (size_t size = 0; size < sizeof bytes; size++) {
        bytes[size] = (unsigned char)random_next(&seed);
        buffer text = {0};
        base64_append(&text, bytes, size);
        unsigned char *read = test_malloc(base64_decoded_room(text.size));
        size_t decoded = 0;
        assert_int_equal(base64_decode(text.data, text.size, read, &decoded, NULL), RLDA_OK);
        assert_int_equal(decoded, size);
        assert_memory_equal(read, bytes, size);
        test_free(read);
        buffer_free(&text);
    }
}

static void base64_takes_its_variants_and_nothing_else(void **state) {
    (void)state;
    static const char *const good[] = {"+/+/YQ==", "-_-_YQ", "+/+/\r\nYQ==\n", "+/+/YQ\n\n"};
    static const char *const bad[] = {"Y",    "YQ==YQ==", "Y Q=",    "    YWJj",
                                      "YWJ!", "====",     "YWJj    "};
    unsigned char bytes[32];
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_int_equal(base64_decode(good[i], strlen(good[i]), bytes, &size, NULL), RLDA_OK);
        assert_int_equal(size, 4);
        assert_memory_equal(bytes, "\xfb\xff\xbf\x61", size);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(base64_decode(bad[i], strlen(bad[i]), bytes, &size, NULL), RLDA_MALFORMED);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(base64_round_trips_at_every_length),
        cmocka_unit_test(base64_takes_its_variants_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
