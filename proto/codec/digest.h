/* SHA-256 digests, in lower-case hexadecimal digits as the API writes them. */
#pragma once

#include <openssl/evp.h>

typedef struct {
    char text[65];
} Digest;

Digest digest_of(const void *bytes, size_t size);

/* For bytes that come in pieces: add them with EVP_DigestUpdate, and free with EVP_MD_CTX_free. */
EVP_MD_CTX *digest_begin(void);
Digest digest_finish(EVP_MD_CTX *context);

/* The daemon stores only this digest of a token, and never the secret. */
typedef Digest TokenHash;

TokenHash token_hash(const char *secret);
