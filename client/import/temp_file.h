/* Unnamed files under $TMPDIR, which go when they are closed. */
#pragma once

#include <stdio.h>

#include "lib/common/error.h"

/* For reading and writing. NULL on failure. */
FILE *scratch_open(Error *error);

/* Describes errno as the failure of such a file. Always false. */
bool scratch_fail(Error *error);
