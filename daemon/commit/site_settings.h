/* Carries the site's settings from the config file into the engine. They live in the database, so
 * their difference is issued as a command, SettingsChange, like any other write. So are the
 * offsets of a time zone that a setting names, in ZoneTable: only a group's leader opens zone
 * files. */
#pragma once

#include "daemon/commit/commit.h"
#include "lib/engine/model/settings.h"

/* `failure` is NULL if the wanted settings are in force, or if this member does not lead. */
typedef void SettingsCallback(void *context, const Error *failure);

/* Makes `wanted` the site's settings, and calls `done` once that is on disk. On a new database it
 * also adds the default cluster, class and domain. A member that does not lead has the group's
 * settings, and leaves them alone. The commit path must be idle, and is so again in `done`. */
void site_settings_apply(Committer *committer, const Overrides *wanted, SettingsCallback *done,
                         void *context);

/* The key of the first setting that is not in force as `wanted` has it, or NULL. */
const char *site_settings_find_difference(const Engine *engine, const Overrides *wanted);

/* Call this before a write is applied. If the request's `settings` name a time zone that the
 * engine lacks, it issues that zone. It fails if the host has no sound file for the zone. */
bool zone_tables_prepare(Committer *committer, const ProtobufCMessage *request, Error *error);

/* The handlers of SettingsChange and ZoneTable. */
Handler site_settings_change, zone_tables_set;
