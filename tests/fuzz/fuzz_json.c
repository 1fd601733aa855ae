/* Whatever is accepted is written as JSON that reads back to the same text. */
#include "format/json_writer.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool rewrite(const char *text, size_t size, buffer *out) {
    json_document *document = NULL;
    rlda_error error;
    if (json_parse(text, size, NULL, &document, &error) != RLDA_OK) {
        return false;
    }
    json_put_value(out, NULL, json_root(document));
    json_destroy(document);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    buffer first = {0};
    buffer second = {0};
    if (rewrite((const char *)data, size, &first) &&
        (!rewrite(first.data, first.size, &second) || strcmp(first.data, second.data) != 0)) {
        abort();
    }
    buffer_free(&first);
    buffer_free(&second);
    return 0;
}
