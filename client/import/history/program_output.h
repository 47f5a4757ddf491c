/* Runs a program from the PATH, without a shell, for what it prints. */
#pragma once

#include "lib/common/error.h"

/* The caller frees the text. NULL if the program cannot run, fails, prints over 4 MiB or takes
 * longer than `seconds`. `arguments` begin with its name, and end with NULL. `variable`, as
 * "NAME=value", is set in its environment. */
char *program_output(const char *const *arguments, const char *variable, int seconds, Error *error);
