/* The table of limits. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"

void limits_save(Database *database, const Changes *changes);
void limits_load(Database *database, Engine *engine);
