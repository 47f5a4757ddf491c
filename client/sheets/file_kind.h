/* Tells by its first bytes that a file is of a kind that no import reads, such as a workbook. */
#pragma once

#include <stddef.h>

#include "lib/common/error.h"

/* Fails for such a file, with a message that names the kind and says what to do. `head` has a NUL
 * after its `size` bytes. */
bool file_kind_check(const char *head, size_t size, Error *error);

bool file_kind_is_json(const char *head);
