#include "daemon/os/secret.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool secret_make(Secret *secret, Error *error)
{
    uint64_t words[2];
    if (getentropy(words, sizeof(words)) != 0) {
        return FAIL(error, ERROR_INTERNAL, "cannot get random bytes: %s", strerror(errno));
    }
    snprintf(secret->text, sizeof(secret->text), "%016" PRIx64 "%016" PRIx64, words[0], words[1]);
    return true;
}
