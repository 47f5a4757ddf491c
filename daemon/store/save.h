/* Writes the engine's changes into the open transaction. A failure shows at the commit. */
#pragma once

#include "daemon/store/store.h"

/* Clears the changes. Call it after each event, since the next may look the job up. `author` is who
 * made the command. */
void store_save(Store *store, Engine *engine, const char *author);
