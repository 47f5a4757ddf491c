/* Temporary files, which let an import of any size run in bounded memory. They are under $TMPDIR
 * and have no name, so they vanish when they are closed. */
#pragma once

#include <stdio.h>

#include "lib/common/error.h"

/* $TMPDIR, or else /tmp. */
const char *temp_directory(void);

/* Opens a new file for reading and writing. Returns NULL on failure. */
FILE *temp_file_open(Error *error);

/* Sets the error from errno, after an operation on such a file has failed. Always returns false. */
bool temp_file_fail(Error *error);
