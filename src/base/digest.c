#include "base/digest.h"

#include "base/memory.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

struct digest {
    EVP_MD_CTX *plain;
    EVP_MAC_CTX *keyed;
    bool failed;
};

digest *digest_create(void) {
    digest *hash = memory_zeroed(1, sizeof *hash);
    if (hash == NULL) {
        return NULL;
    }
    hash->plain = EVP_MD_CTX_new();
    if (hash->plain == NULL || !EVP_DigestInit_ex2(hash->plain, EVP_sha256(), NULL)) {
        digest_destroy(hash);
        return NULL;
    }
    return hash;
}

digest *digest_create_keyed(const void *key, size_t key_size) {
    digest *hash = memory_zeroed(1, sizeof *hash);
    if (hash == NULL) {
        return NULL;
    }
    EVP_MAC *algorithm = EVP_MAC_fetch(NULL, OSSL_MAC_NAME_HMAC, NULL);
    hash->keyed = algorithm == NULL ? NULL : EVP_MAC_CTX_new(algorithm);
    EVP_MAC_free(algorithm);
    char name[] = OSSL_DIGEST_NAME_SHA2_256;
    OSSL_PARAM settings[] = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, name, 0),
                             OSSL_PARAM_construct_end()};
    if (hash->keyed == NULL || !EVP_MAC_init(hash->keyed, key, key_size, settings)) {
        digest_destroy(hash);
        return NULL;
    }
    return hash;
}

void digest_destroy(digest *hash) {
    if (hash != NULL) {
        EVP_MD_CTX_free(hash->plain);
        EVP_MAC_CTX_free(hash->keyed);
        memory_free(hash);
    }
}

void digest_add(digest *hash, const void *bytes, size_t size) {
    hash->failed |= hash->keyed != NULL ? !EVP_MAC_update(hash->keyed, bytes, size)
                                        : !EVP_DigestUpdate(hash->plain, bytes, size);
}

bool digest_finish(digest *hash, unsigned char result[DIGEST_SIZE]) {
    if (hash->keyed != NULL) {
        return !hash->failed && EVP_MAC_final(hash->keyed, result, NULL, DIGEST_SIZE) &&
               EVP_MAC_init(hash->keyed, NULL, 0, NULL);
    }
    return !hash->failed && EVP_DigestFinal_ex(hash->plain, result, NULL) &&
           EVP_DigestInit_ex2(hash->plain, NULL, NULL);
}

bool digest_sha256(const void *bytes, size_t size, unsigned char result[DIGEST_SIZE]) {
    return EVP_Digest(bytes, size, result, NULL, EVP_sha256(), NULL) == 1;
}

bool digest_equal(const unsigned char left[DIGEST_SIZE], const unsigned char right[DIGEST_SIZE]) {
    return CRYPTO_memcmp(left, right, DIGEST_SIZE) == 0;
}

bool digest_random(void *bytes, size_t size) {
    return RAND_bytes_ex(NULL, bytes, size, 0) == 1;
}

void digest_hex(const void *bytes, size_t size, char *text) {
    static const char digits[] = "0123456789abcdef";
    const unsigned char *byte = bytes;
    for (size_t i = 0; i < size; i++) {
        text[2 * i] = digits[byte[i] >> 4];
        text[2 * i + 1] = digits[byte[i] & 15];
    }
    text[2 * size] = '\0';
}
