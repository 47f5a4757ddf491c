/* Reads a stream whole, without trusting it to end. */
#pragma once

#include <stdio.h>

/* The bytes with a NUL after them, which the caller frees. It stops once `*size` is over
 * `size_max`, or at a failure that ferror then shows. */
char *stream_read_all(FILE *file, size_t size_max, size_t *size) __attribute__((returns_nonnull));
