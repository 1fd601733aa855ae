#include "base/base64.h"

#include "base/memory.h"

#include <limits.h>
#include <openssl/evp.h>
#include <string.h>

/* OpenSSL counts in ints. A multiple of three bytes needs no padding. */
enum { ENCODING_STEP = 3 << 20 };

/* EVP_DecodeBlock reads "=" anywhere as zero bits, and drops stray characters at either end. */
static bool decode_standard(const char *text, size_t size, void *bytes, size_t *decoded) {
    if (size % 4 != 0 || size > INT_MAX) {
        return false;
    }
    const char *equals = memchr(text, '=', size);
    size_t padding = equals == NULL ? 0 : (size_t)(text + size - equals);
    if (padding > 2 || (padding > 0 && text[size - 1] != '=')) {
        return false;
    }
    *decoded = size / 4 * 3 - padding;
    return size == 0 ||
           EVP_DecodeBlock(bytes, (const unsigned char *)text, (int)size) == (int)(size / 4 * 3);
}

static size_t standardise(const char *text, size_t size, char *standard) {
    size_t used = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '-' || text[i] == '_') {
            standard[used++] = text[i] == '-' ? '+' : '/';
        } else if (text[i] != '\n' && text[i] != '\r') {
            standard[used++] = text[i];
        }
    }
    while (used % 4 != 0) {
        standard[used++] = '=';
    }
    return used;
}

rlda_status base64_decode(const char *text, size_t size, void *bytes, size_t *decoded,
                          rlda_error *error) {
    if (decode_standard(text, size, bytes, decoded)) {
        return RLDA_OK;
    }
    char *standard = memory_allocate(size + 3, 1);
    if (standard == NULL) {
        return error_no_memory(error);
    }
    bool valid = decode_standard(standard, standardise(text, size, standard), bytes, decoded);
    memory_free(standard);
    if (!valid) {
        return error_set(error, RLDA_MALFORMED, "invalid_base64",
                         "is not base64: it is cut short, or has other characters than A-Z, a-z, "
                         "0-9, + and /");
    }
    return RLDA_OK;
}

void base64_append(buffer *target, const void *bytes, size_t size) {
    if (buffer_reserve(target, (size + 2) / 3 * 4) == NULL) {
        return;
    }
    target->data[target->size] = '\0';
    for (size_t done = 0; done < size; done += ENCODING_STEP) {
        size_t step = size - done < ENCODING_STEP ? size - done : ENCODING_STEP;
        target->size += (size_t)EVP_EncodeBlock((unsigned char *)target->data + target->size,
                                                (const unsigned char *)bytes + done, (int)step);
    }
}
