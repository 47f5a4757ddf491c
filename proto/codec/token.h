/* What the daemon knows a token by. */
#pragma once

typedef struct {
    char text[65];
} TokenHash;

/* The SHA-256 of the secret, in lower-case hexadecimal digits. */
TokenHash token_hash(const char *secret);
