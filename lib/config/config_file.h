/* The config file: INI, where `name` under `[section]` is the setting section.name. */
#pragma once

#include <stdio.h>

#include "lib/engine/model/settings.h"

/* Reads `file` into `overrides`, which must be empty. An error names the line, and leaves
 * `overrides` empty. */
bool config_file_read(FILE *file, Overrides *overrides, Error *error);
