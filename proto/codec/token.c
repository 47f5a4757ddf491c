#include "proto/codec/token.h"

#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>

TokenHash token_hash(const char *secret)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)secret, strlen(secret), digest);
    TokenHash hash;
    for (size_t i = 0; i < sizeof(digest); i++) {
        snprintf(&hash.text[2 * i], 3, "%02x", digest[i]);
    }
    return hash;
}
