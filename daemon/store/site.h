/* The tables that describe the site: settings, clusters, domains, partitions, classes, the share
 * tree, limits and bookings. store.c calls these functions to load the engine and save its changes.
 */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"

/* Loads the settings and the entities into a new engine. */
void site_load(Database *database, Engine *engine);
void site_save(Database *database, const Engine *engine, const Changes *changes);

/* The engine must have its entities, and no jobs yet. */
void limits_and_bookings_load(Database *database, Engine *engine);
void limits_and_bookings_save(Database *database, const Engine *engine);
