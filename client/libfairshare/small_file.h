/* Reads a file of settings or secrets whole. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Fills `text` with the bytes and a NUL. On failure errno has the cause, which is EFBIG if they do
 * not fit. */
bool small_file_read(const char *path, char *text, size_t capacity, size_t *size);
