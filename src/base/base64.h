/* Base64, on OpenSSL's libcrypto. */
#ifndef BASE_BASE64_H
#define BASE_BASE64_H

#include "base/buffer.h"

/* The room that base64_decode needs for `size` characters. */
static inline size_t base64_decoded_room(size_t size) {
    return (size / 4 + 1) * 3;
}

/* Takes either alphabet, with or without padding and line breaks. A message starts with a verb. */
rlda_status base64_decode(const char *text, size_t size, void *bytes, size_t *decoded,
                          rlda_error *error);

/* The standard alphabet, padded, on one line. */
void base64_append(buffer *target, const void *bytes, size_t size);

#endif
