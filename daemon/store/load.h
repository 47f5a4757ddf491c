/* Builds the engine from the database, at start-up and after a failed commit. Reads live state
 * only, never history. */
#pragma once

#include "daemon/store/store.h"

/* The engine as of the latest write, whose number goes in `sequence`. The caller owns it. */
Engine *store_load(Store *store, int64_t *sequence, Error *error);
