/* Writes the engine's changes into the open transaction. A failure shows at the commit. */
#pragma once

#include "daemon/store/store.h"

/* The command that made the changes. */
typedef struct {
    int64_t sequence;
    int64_t caller_uid;
} Origin;

/* Clears the changes. Call it after each event, since the next may look the job up. */
void store_save(Store *store, Engine *engine, Origin origin);
