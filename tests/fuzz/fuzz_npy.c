/* The rows of whatever is accepted can be copied, and equal those that are used in place. */
#include "base/memory.h"
#include "format/npy.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    npy_array array;
    rlda_error error;
    if (npy_parse_labels(data, size, &array, &error) == RLDA_OK &&
        array.data + array.rows * array.columns * array.item_size != data + size) {
        abort();
    }
    if (npy_parse(data, size, &array, &error) != RLDA_OK) {
        return 0;
    }
    size_t count = array.rows * array.columns;
    size_t item_size = array.encoding == RLDA_FLOAT32 ? sizeof(float) : sizeof(double);
    void *rows = memory_allocate(count, item_size);
    npy_copy_rows(&array, 0, array.rows, rows);
    const void *in_place = npy_rows_in_place(&array);
    if (in_place != NULL && memcmp(in_place, rows, count * item_size) != 0) {
        abort();
    }
    memory_free(rows);
    return 0;
}
