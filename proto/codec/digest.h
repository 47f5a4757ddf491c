/* SHA-256, as the API writes it: in lower-case hexadecimal digits. */
#pragma once

#include <openssl/evp.h>

typedef struct {
    char text[65];
} Digest;

Digest digest_of(const void *bytes, size_t size);

/* For bytes that come in pieces: add them with EVP_DigestUpdate, and free with EVP_MD_CTX_free. */
EVP_MD_CTX *digest_begin(void);
Digest digest_finish(EVP_MD_CTX *context);
