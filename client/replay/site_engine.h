/* Builds the engine that a replay begins with: settings, one partition, and the share tree. */
#pragma once

#include "client/replay/scheduler.h"

/* NULL on failure. Release it with engine_free. */
struct Engine *site_engine_create(ReplaySite site, Error *error);

/* Enters the file's awards for the engine's present year. */
bool site_engine_enter_awards(struct Engine *engine, const SiteFile *file, Error *error);
