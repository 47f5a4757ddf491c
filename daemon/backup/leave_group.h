/* Makes the database of a member of a group that of a single daemon. */
#pragma once

#include "lib/common/error.h"

/* The database must not be in use. Says on standard output what was done. */
bool leave_group(const char *database_path, Error *error);
