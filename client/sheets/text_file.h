/* Reads a small file of UTF-8 text whole. */
#pragma once

#include <stddef.h>

#include "lib/common/error.h"

/* Without a byte-order mark; the caller frees it. The path "-" is standard input. Returns NULL on
 * failure, with a message that leaves out the path. */
char *text_file_read_any(const char *path, int mib_max, Error *error);

/* The same for a table: JSON is refused. */
char *text_file_read(const char *path, int mib_max, Error *error);
