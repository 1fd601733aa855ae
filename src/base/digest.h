/* Hashes and secrets, on OpenSSL's libcrypto. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include <stdbool.h>
#include <stddef.h>

enum { DIGEST_SIZE = 32 };

/* A running SHA-256, or with a key an HMAC-SHA-256. One thread uses it at a time. */
typedef struct digest digest;

digest *digest_create(void); /* NULL without memory */
digest *digest_create_keyed(const void *key, size_t key_size);
void digest_destroy(digest *hash);

void digest_add(digest *hash, const void *bytes, size_t size);
/* Gives the result and starts afresh, with the same key. False if any step failed. */
bool digest_finish(digest *hash, unsigned char result[DIGEST_SIZE]);

bool digest_sha256(const void *bytes, size_t size, unsigned char result[DIGEST_SIZE]);

/* Takes the same time wherever the two differ. */
bool digest_equal(const unsigned char left[DIGEST_SIZE], const unsigned char right[DIGEST_SIZE]);

/* Unpredictable bytes. */
bool digest_random(void *bytes, size_t size);

/* Writes 2 * size lower-case digits and a zero byte. */
void digest_hex(const void *bytes, size_t size, char *text);

#endif
