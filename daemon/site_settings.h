/* Carries the config file's settings into the engine. They live in the database, so the difference
 * is issued as a command like any other write. */
#pragma once

#include "daemon/rpc/methods.h"
#include "lib/engine/model/settings.h"

/* That command's. No client can call it. */
extern const Method site_settings_method;

/* Makes `wanted` the site's settings, durably. On a new database it also adds the defaults. A
 * member that does not lead has the group's settings, and leaves them alone. */
bool site_settings_apply(struct Daemon *daemon, const Overrides *wanted, Error *error);

/* The key of the first setting that is not in force as the config file has it, or NULL. */
const char *site_settings_find_difference(const struct Daemon *daemon);
