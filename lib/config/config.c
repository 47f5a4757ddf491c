#include "lib/config/config.h"

#include <errno.h>
#include <strings.h>

#include "lib/common/file.h"
#include "lib/common/ini_text.h"
#include "lib/common/zone_file.h"

enum {
    FILE_SIZE_MAX = 1 << 20
};

SettingDefinition config_definition(size_t position)
{
    return position < SETTING_COUNT ? setting_definitions[position]
                                    : host_setting_definitions[position - SETTING_COUNT];
}

static const char *given_text(const Config *config, size_t position)
{
    return position < SETTING_COUNT ? config->site.values[position]
                                    : config->host[position - SETTING_COUNT];
}

const char *config_text(const Config *config, size_t position)
{
    const char *text = given_text(config, position);
    return text != NULL ? text : config_definition(position).default_value;
}

/* An empty value goes back to the default. */
static bool apply_edit(Config *config, const SettingEdit *edit, Error *error)
{
    size_t position = 0;
    if (!setting_find(edit->key, host_setting_definitions, HOST_SETTING_COUNT, &position, error)) {
        return false;
    }
    if (position < SETTING_COUNT) {
        return overrides_edit(&config->site, SCOPE_SITE, edit, 1, error);
    }
    size_t row = position - SETTING_COUNT;
    HostSettings unused;
    if (text_is_given(edit->value) &&
        !setting_parse(&host_setting_definitions[row], edit->value, &unused, error)) {
        return false;
    }
    free(config->host[row]);
    config->host[row] = text_is_given(edit->value) ? memory_copy_text(edit->value) : NULL;
    return true;
}

bool config_assign(Config *config, const char *assignment, Error *error)
{
    size_t key_length = strcspn(assignment, "=");
    if (assignment[key_length] == '\0' || assignment[key_length + 1] == '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' has no value; write KEY=VALUE, such as order.policy=fifo", assignment);
    }
    char *key = memory_copy_text(assignment);
    key[key_length] = '\0';
    bool is_assigned = apply_edit(config, &(SettingEdit){key, key + key_length + 1}, error);
    free(key);
    return is_assigned;
}

static bool handle_line(void *config, const char *key, const char *value, Error *error)
{
    size_t position = 0;
    if (!setting_find(key, host_setting_definitions, HOST_SETTING_COUNT, &position, error)) {
        return false;
    }
    if (given_text(config, position) != NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s is set twice; remove one", key);
    }
    return apply_edit(config, &(SettingEdit){key, value}, error);
}

bool config_read_file(FILE *file, Config *config, Error *error)
{
    size_t size = 0;
    char *text = stream_read_all(file, FILE_SIZE_MAX, &size);
    bool is_parsed = false;
    if (ferror(file)) {
        error_set(error, ERROR_INVALID_ARGUMENT, "%s", strerror(errno));
    } else if (size > FILE_SIZE_MAX) {
        error_set(error, ERROR_INVALID_ARGUMENT, "larger than the limit of 1 MiB");
    } else {
        is_parsed = ini_text_parse(text, size, handle_line, config, error);
    }
    free(text);
    if (!is_parsed) {
        config_clear(config);
    }
    return is_parsed;
}

static bool check_time_zone(const Overrides *site, Error *error)
{
    Zone unused;
    return zone_file_read(settings_resolve(site, NULL).time_zone, &unused, error) ||
           FAIL_IN(error, "allocation.time_zone");
}

bool config_resolve(const Config *config, HostSettings *host, Error *error)
{
    *host = (HostSettings){0};
    for (size_t row = 0; row < HOST_SETTING_COUNT; row++) {
        if (!setting_parse(&host_setting_definitions[row], config_text(config, SETTING_COUNT + row),
                           host, error)) {
            return false;
        }
    }
    bool is_member = host->group.endpoint_count > 0;
    return host_settings_check(host, error) && (is_member || check_time_zone(&config->site, error));
}

const char *config_find_restart_key(const Config *before, const Config *after)
{
    for (size_t i = 0; i < CONFIG_SETTING_COUNT; i++) {
        const char *key = config_definition(i).key;
        bool needs_restart = text_starts_with(key, "network.") || text_starts_with(key, "etcd.") ||
                             text_starts_with(key, "group.");
        if (needs_restart && strcmp(config_text(before, i), config_text(after, i)) != 0) {
            return key;
        }
    }
    return NULL;
}

Config config_copy(const Config *config)
{
    Config copy = {.site = overrides_copy(&config->site)};
    for (size_t row = 0; row < HOST_SETTING_COUNT; row++) {
        copy.host[row] = config->host[row] != NULL ? memory_copy_text(config->host[row]) : NULL;
    }
    return copy;
}

void config_clear(Config *config)
{
    overrides_clear(&config->site);
    for (size_t row = 0; row < HOST_SETTING_COUNT; row++) {
        free(config->host[row]);
        config->host[row] = NULL;
    }
}

/* Replaces `site` with the engine's part of `edited` if all is valid, and clears `edited`. */
static bool keep_site(Config *edited, bool is_valid, Overrides *site, Error *error)
{
    is_valid = is_valid && check_time_zone(&edited->site, error);
    if (is_valid) {
        overrides_clear(site);
        *site = overrides_copy(&edited->site);
    }
    config_clear(edited);
    return is_valid;
}

bool config_edit_site(Overrides *site, const SettingEdit *edit, Error *error)
{
    Config edited = {.site = overrides_copy(site)};
    return keep_site(&edited, apply_edit(&edited, edit, error), site, error);
}

bool config_assign_site(Overrides *site, const char *assignment, Error *error)
{
    Config edited = {.site = overrides_copy(site)};
    return keep_site(&edited, config_assign(&edited, assignment, error), site, error);
}

bool config_read_site_file(FILE *file, Overrides *site, Error *error)
{
    Config read = {0};
    return keep_site(&read, config_read_file(file, &read, error), site, error);
}

bool config_refuse_host_settings(const SettingEdit *edits, size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t row = 0; row < HOST_SETTING_COUNT; row++) {
            const char *key = host_setting_definitions[row].key;
            if (strcasecmp(edits[i].key, key) == 0) {
                return FAIL(error, ERROR_INVALID_ARGUMENT,
                            "%s cannot be set here; set it for the daemon, in the config file",
                            key);
            }
        }
    }
    return true;
}
