#include "lib/engine/model/settings.h"

#include <strings.h>

#include "lib/common/memory.h"
#include "lib/common/name.h"
#include "lib/engine/fairshare/policy.h"

bool settings_appraise_jobs(const Settings *settings)
{
    return settings->policy->appraise != NULL || settings->within_user != NULL;
}

bool settings_index_lengths(const Settings *settings)
{
    return settings_backfill_by_length(settings) && !settings->learns_durations &&
           !settings_appraise_jobs(settings);
}

static bool find_setting(const char *key, size_t *position, Error *error)
{
    Suggestion suggestion = {.typed = key};
    for (*position = 0; *position < SETTING_COUNT; (*position)++) {
        if (strcasecmp(key, setting_definitions[*position].key) == 0) {
            return true;
        }
        suggestion_consider(&suggestion, setting_definitions[*position].key);
    }
    error_set(error, ERROR_INVALID_ARGUMENT, "unknown setting '%s'", key);
    suggestion_explain(&suggestion, "fairshared --help lists the settings", error);
    return false;
}

static bool check_edit(SettingScope scope, const SettingEdit *edit, size_t *position, Error *error)
{
    static const char *const setters[] = {
        [SCOPE_SITE] = "the whole site, in the config file",
        [SCOPE_DOMAIN] = "a domain, or in the config file",
        [SCOPE_PARTITION] = "a partition, or in the config file",
    };
    if (!find_setting(edit->key, position, error)) {
        return false;
    }
    const SettingDefinition *definition = &setting_definitions[*position];
    if (scope != SCOPE_SITE && scope != definition->scope) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s cannot be set here; set it for %s",
                    definition->key, setters[definition->scope]);
    }
    Settings scratch;
    if (edit->value[0] != '\0' && !definition->parse(edit->value, &scratch, error)) {
        return FAIL_IN(error, "%s", definition->key);
    }
    return true;
}

bool overrides_edit(Overrides *overrides, SettingScope scope, const SettingEdit *edits,
                    size_t count, Error *error)
{
    const char *values[SETTING_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t position = 0;
        if (!check_edit(scope, &edits[i], &position, error)) {
            return false;
        }
        values[position] = edits[i].value;
    }
    /* An edit may borrow its text from the overrides, so nothing is freed until all is copied. */
    Overrides replaced = {0};
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (values[i] != NULL) {
            replaced.values[i] = overrides->values[i];
            overrides->values[i] = values[i][0] != '\0' ? memory_copy_text(values[i]) : NULL;
        }
    }
    overrides_clear(&replaced);
    return true;
}

Overrides overrides_copy(const Overrides *overrides)
{
    Overrides copy = {0};
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        copy.values[i] = overrides->values[i] ? memory_copy_text(overrides->values[i]) : NULL;
    }
    return copy;
}

void overrides_clear(Overrides *overrides)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        free(overrides->values[i]);
        overrides->values[i] = NULL;
    }
}

const char *setting_text(const Overrides *site, const Overrides *own, size_t position)
{
    if (own != NULL && own->values[position] != NULL) {
        return own->values[position];
    }
    return site->values[position] != NULL ? site->values[position]
                                          : setting_definitions[position].default_value;
}

const char *setting_text_by_key(const Overrides *site, const char *key)
{
    size_t position = 0;
    Error unused;
    return find_setting(key, &position, &unused) ? setting_text(site, NULL, position) : "";
}

Settings settings_resolve(const Overrides *site, const Overrides *own)
{
    Settings settings = {0};
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        Error unused; /* overrides hold valid text only */
        setting_definitions[i].parse(setting_text(site, own, i), &settings, &unused);
    }
    if (settings.max_wait == SETTING_AUTO) {
        int64_t by_policy = settings.policy->default_max_wait;
        settings.max_wait = by_policy > 0 ? by_policy : SETTING_OFF;
    }
    return settings;
}
