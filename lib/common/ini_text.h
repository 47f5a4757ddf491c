/* The INI of all config files. `name` under `[section]` has the key section.name, `#` and `;` begin
 * comments, and indentation and quotes mean nothing. A value may have any length.
 *
 * libfairshare has this too, so it reports a lack of memory and does not end the process. */
#pragma once

#include <stddef.h>

#include "lib/common/error.h"

/* `value` is not empty. */
typedef bool IniTaker(void *context, const char *key, const char *value, Error *error);

/* `text` has a NUL after its `size` bytes. An error names the first line that is wrong. */
bool ini_text_parse(const char *text, size_t size, IniTaker *take, void *context, Error *error);
