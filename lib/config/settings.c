#include "lib/config/settings.h"

#include <strings.h>

#include "lib/base/memory.h"
#include "lib/base/suggestion.h"
#include "lib/config/units.h"
#include "lib/policy/policy.h"

static bool is_word(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

static bool parse_switch(const char *text, bool *on, Error *error)
{
    static const char *const words[][2] = {
        {"false", "true"}, {"no", "yes"}, {"off", "on"}, {"0", "1"}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (is_word(text, words[i][0]) || is_word(text, words[i][1])) {
            *on = is_word(text, words[i][1]);
            return true;
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither true nor false", text);
}

static bool parse_policy(const char *text, Settings *settings, Error *error)
{
    settings->policy = policy_find(text, error);
    return settings->policy != NULL;
}

static bool parse_max_wait(const char *text, Settings *settings, Error *error)
{
    settings->max_wait = SETTING_OFF;
    return is_word(text, "off") || units_parse_duration(text, &settings->max_wait, error);
}

static bool parse_backfill_enabled(const char *text, Settings *settings, Error *error)
{
    return parse_switch(text, &settings->backfill_enabled, error);
}

static bool parse_reservations(const char *text, Settings *settings, Error *error)
{
    settings->reservations = RESERVATIONS_ALL;
    if (!is_word(text, "all") && !units_parse_count(text, &settings->reservations, error)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither a whole number nor all", text);
    }
    return true;
}

static bool parse_backfill_order(const char *text, Settings *settings, Error *error)
{
    settings->shortest_first = is_word(text, "shortest");
    if (!settings->shortest_first && !is_word(text, "policy")) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither policy nor shortest", text);
    }
    return true;
}

static bool parse_recovery_maximum(const char *text, Settings *settings, Error *error)
{
    return units_parse_count(text, &settings->recovery_maximum, error);
}

static bool parse_user_rate(const char *text, Settings *settings, Error *error)
{
    settings->has_user_rate = !is_word(text, "off");
    return !settings->has_user_rate || units_parse_fraction(text, &settings->user_rate, error);
}

static bool parse_auto_create(const char *text, Settings *settings, Error *error)
{
    return parse_switch(text, &settings->auto_create, error);
}

const SettingDefinition setting_definitions[SETTING_COUNT] = {
    {"order.policy", SCOPE_PARTITION, "recovery", "How pending jobs are ordered: recovery or fifo.",
     parse_policy},
    {"order.max_wait", SCOPE_PARTITION, "off",
     "Jobs that have waited this long go first: a length of time, or off.", parse_max_wait},
    {"backfill.enabled", SCOPE_PARTITION, "true",
     "Whether jobs may start ahead of one that does not fit.", parse_backfill_enabled},
    {"backfill.reservations", SCOPE_PARTITION, "1",
     "How many jobs get a reserved start time: a number, or all.", parse_reservations},
    {"backfill.order", SCOPE_PARTITION, "policy",
     "The order once the reservations are made: policy or shortest.", parse_backfill_order},
    {"recovery.maximum", SCOPE_DOMAIN, "1000000000000",
     "The value at which projects and users begin, and stop recovering.", parse_recovery_maximum},
    {"recovery.user_rate", SCOPE_DOMAIN, "off",
     "One recovery rate for all users, or off for their project's.", parse_user_rate},
    {"tree.auto_create", SCOPE_SITE, "false",
     "Whether a job of an unknown project or user adds them, or is refused.", parse_auto_create},
};

static bool find_setting(const char *key, size_t *position, Error *error)
{
    Suggestion suggestion = {.typed = key};
    for (*position = 0; *position < SETTING_COUNT; (*position)++) {
        if (is_word(key, setting_definitions[*position].key)) {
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

bool overrides_assign(Overrides *overrides, const char *assignment, Error *error)
{
    size_t key_length = strcspn(assignment, "=");
    if (assignment[key_length] == '\0' || assignment[key_length + 1] == '\0') {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "'%s' has no value; write KEY=VALUE, such as order.policy=fifo", assignment);
    }
    char *key = memory_copy_text(assignment);
    key[key_length] = '\0';
    SettingEdit edit = {key, key + key_length + 1};
    bool assigned = overrides_edit(overrides, SCOPE_SITE, &edit, 1, error);
    free(key);
    return assigned;
}

void overrides_clear(Overrides *overrides)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        free(overrides->values[i]);
        overrides->values[i] = NULL;
    }
}

Settings settings_resolve(const Overrides *site, const Overrides *own)
{
    Settings settings = {0};
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const char *value = setting_definitions[i].default_value;
        if (own != NULL && own->values[i] != NULL) {
            value = own->values[i];
        } else if (site->values[i] != NULL) {
            value = site->values[i];
        }
        Error unused; /* overrides hold valid text only */
        setting_definitions[i].parse(value, &settings, &unused);
    }
    return settings;
}
