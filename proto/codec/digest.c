#include "proto/codec/digest.h"

#include <openssl/sha.h>

#include "lib/common/memory.h"

EVP_MD_CTX *digest_begin(void)
{
    EVP_MD_CTX *context = memory_require(EVP_MD_CTX_new());
    return memory_require(EVP_DigestInit_ex(context, EVP_sha256(), NULL) ? context : NULL);
}

Digest digest_finish(EVP_MD_CTX *context)
{
    static const char digits[] = "0123456789abcdef";
    unsigned char bytes[SHA256_DIGEST_LENGTH] = {0};
    EVP_DigestFinal_ex(context, bytes, NULL);
    Digest digest = {""};
    for (size_t i = 0; i < sizeof(bytes); i++) {
        digest.text[2 * i] = digits[bytes[i] / 16];
        digest.text[2 * i + 1] = digits[bytes[i] % 16];
    }
    return digest;
}

Digest digest_of(const void *bytes, size_t size)
{
    EVP_MD_CTX *context = digest_begin();
    EVP_DigestUpdate(context, bytes, size);
    Digest digest = digest_finish(context);
    EVP_MD_CTX_free(context);
    return digest;
}

TokenHash token_hash(const char *secret)
{
    return digest_of(secret, strlen(secret));
}
