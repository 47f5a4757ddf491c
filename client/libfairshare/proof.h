/* The first frame of a connection, which proves the caller's name by a token or by MUNGE. */
#pragma once

#include "client/libfairshare/options.h"

typedef struct {
    uint8_t bytes[2048];
    size_t size; /* 0 if the kernel or a certificate says who calls */
} ProofFrame;

/* Reads the token's file anew, or waits for munged to make a credential. */
bool proof_make_frame(const ClientOptions *options, bool is_tls, ProofFrame *frame, Error *error);
