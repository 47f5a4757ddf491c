/* A random secret: the code of a link to the status page, or the cookie of a session there. */
#pragma once

#include "lib/common/error.h"

enum {
    LINK_SECONDS = 5 * 60,
    SESSION_SECONDS = 12 * 60 * 60,
    SECRET_LENGTH = 32,
};

/* 128 random bits, in hexadecimal digits. */
typedef struct {
    char text[SECRET_LENGTH + 1];
} Secret;

/* Any thread may call it. */
bool secret_make(Secret *secret, Error *error);
