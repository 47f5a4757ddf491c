/* The daemon's configuration: the config file and --set.
 *
 * One table of settings serves the file, --set, validation and help. Its first rows are the
 * engine's settings (lib/engine/model/settings.h), at the same positions, and the host's follow.
 *
 * Fill a Config with config_read_file and config_assign, which check each setting by itself. Then
 * config_resolve checks the settings together, and gives the host's as a record. */
#pragma once

#include <stdio.h>

#include "lib/config/host_settings.h"

enum {
    CONFIG_SETTING_COUNT = SETTING_COUNT + HOST_SETTING_COUNT
};

/* The row at a position of the table. */
SettingDefinition config_definition(size_t position);

/* The text of each setting that was given, or NULL. Owns the texts, and is empty when zeroed. */
typedef struct {
    Overrides site;
    char *host[HOST_SETTING_COUNT];
} Config;

/* Reads an INI file, in which `name` under `[section]` is the setting section.name. `config` must
 * be empty. An error names the line, and leaves `config` empty. */
bool config_read_file(FILE *file, Config *config, Error *error);

/* Applies "KEY=VALUE", in place of any earlier value. */
bool config_assign(Config *config, const char *assignment, Error *error);

/* `host` borrows its texts from `config`. The time zone must be in this host's zone files, except
 * on a member of a group, which may get the zone from the leader. */
bool config_resolve(const Config *config, HostSettings *host, Error *error);

/* The value of the setting at that position, or its default. */
const char *config_text(const Config *config, size_t position);

/* The key of the first changed setting that only a restart can apply, or NULL. */
const char *config_find_restart_key(const Config *before, const Config *after);

Config config_copy(const Config *config);
void config_clear(Config *config);

/* For the simulator, which takes the daemon's settings but has no use for the host's. These three
 * check a setting as a single daemon would, and keep it only if it is one of the engine's. */
bool config_edit_site(Overrides *site, const SettingEdit *edit, Error *error);
bool config_assign_site(Overrides *site, const char *assignment, Error *error);
bool config_read_site_file(FILE *file, Overrides *site, Error *error);

/* Fails for a setting of the host. Call it for the edits of a domain or a partition, since the
 * engine would only say that the setting is unknown. */
bool config_refuse_host_settings(const SettingEdit *edits, size_t count, Error *error);
