/* The table zone_offsets, which holds the engine's time zones.
 *
 * A database therefore gives the same calendar on every host, with any zone files or none. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"

/* Call this before the settings are loaded. */
void zone_offsets_load(Database *database, Engine *engine);

void zone_offsets_save(Database *database, const Zones *zones);

/* The last step of a migration. Schema 1 had only the names of zones, and relied on the host's zone
 * files, so their offsets are copied from there. */
bool zone_offsets_fill(Database *database, Error *error);
