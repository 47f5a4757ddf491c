/* The tables that describe the site: settings, time zones, clusters, domains, partitions, classes,
 * the share tree, limits and bookings. store.c loads the engine from them and saves its changes. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"

/* Call this first for a change set, because the other tables refer to the entities. */
void site_save(Database *database, const Engine *engine, const Changes *changes);

/* These two restore the rows into a new engine, in the order that restore.h asks for: the accounts
 * and the ledger come between them. */
void site_load(Database *database, Engine *engine);
void limits_and_bookings_load(Database *database, Engine *engine);

/* The last step of a migration. Schema 1 had only the names of zones, and relied on the host's zone
 * files, so their offsets are copied from there. */
bool site_fill_zones(Database *database, Error *error);
