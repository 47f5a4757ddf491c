/* Carries the config file's settings into the engine. They live in the database, so the difference
 * is issued as a command like any other write. */
#pragma once

#include "lib/config/settings.h"

struct Daemon;

/* Makes `wanted` the site's settings, durably. On a new database it also adds the defaults. */
bool site_settings_apply(struct Daemon *daemon, const Overrides *wanted, Error *error);
