/* Parses the INI format of all config files.
 *
 * `name` under `[section]` has the key section.name. `#` and `;` begin comments. Indentation and
 * quotes are ignored, and a value may have any length.
 *
 * libfairshare compiles ini_text.c too, so a lack of memory is an error and ends no process. */
#pragma once

#include <stddef.h>

#include "lib/common/error.h"

/* Is called for each setting, in the order of the file. `value` is never empty. */
typedef bool IniHandler(void *context, const char *key, const char *value, Error *error);

/* `text` has a NUL after its `size` bytes. An error names the first line that is wrong. */
bool ini_text_parse(const char *text, size_t size, IniHandler *handle, void *context, Error *error);
