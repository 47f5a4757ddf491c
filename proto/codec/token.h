/* What the daemon knows a token by. */
#pragma once

#include <string.h>

#include "proto/codec/digest.h"

typedef Digest TokenHash;

static inline TokenHash token_hash(const char *secret)
{
    return digest_of(secret, strlen(secret));
}
