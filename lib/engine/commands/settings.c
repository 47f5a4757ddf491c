#include "lib/engine/commands/settings.h"

#include <stdio.h>
#include <strings.h>

#include "lib/common/number.h"
#include "lib/engine/fairshare/policy.h"
#include "lib/engine/model/site.h"

static bool is_word(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

bool setting_parse_switch(const char *text, bool *on, Error *error)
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
    settings->max_wait = is_word(text, "auto") ? SETTING_AUTO : SETTING_OFF;
    return is_word(text, "auto") || is_word(text, "off") ||
           units_parse_duration(text, &settings->max_wait, error);
}

static bool parse_backfill_enabled(const char *text, Settings *settings, Error *error)
{
    return setting_parse_switch(text, &settings->backfill_enabled, error);
}

static bool parse_reservations(const char *text, Settings *settings, Error *error)
{
    settings->reservations = RESERVATIONS_ALL;
    if (!is_word(text, "all") && !units_parse_count(text, &settings->reservations, error)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither a whole number nor all", text);
    }
    return true;
}

static bool parse_either(const char *text, const char *usual, const char *other, bool *is_other,
                         Error *error)
{
    *is_other = is_word(text, other);
    return *is_other || is_word(text, usual) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither %s nor %s", text, usual, other);
}

static bool parse_one_of_three(const char *text, const char *const words[3], int *chosen,
                               Error *error)
{
    for (*chosen = 0; *chosen < 3; (*chosen)++) {
        if (is_word(text, words[*chosen])) {
            return true;
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is none of %s, %s and %s", text, words[0],
                words[1], words[2]);
}

static bool parse_backfill_order(const char *text, Settings *settings, Error *error)
{
    static const char *const words[] = {[BACKFILL_BY_POLICY] = "policy",
                                        [BACKFILL_SHORTEST] = "shortest",
                                        [BACKFILL_SMALLEST] = "smallest"};
    int chosen = 0;
    bool is_valid = parse_one_of_three(text, words, &chosen, error);
    settings->backfill_order = (BackfillOrder)chosen;
    return is_valid;
}

static bool parse_within_user(const char *text, Settings *settings, Error *error)
{
    bool is_llv = false;
    bool is_valid = parse_either(text, "priority", llv_policy.name, &is_llv, error);
    settings->within_user = is_llv ? &llv_policy : NULL;
    return is_valid;
}

static bool parse_default_value(const char *text, Settings *settings, Error *error)
{
    ValueCurve *curve = NULL;
    if (!value_curve_parse(text, &curve, error)) {
        return false;
    }
    if (curve == NULL) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "give a curve; 0:0 is one that is worth nothing");
    }
    settings->default_fall_count = curve->fall_count;
    free(curve);
    return snprintf(settings->default_value, DEFAULT_VALUE_SIZE, "%s", text) < DEFAULT_VALUE_SIZE ||
           FAIL(error, ERROR_RESOURCE_EXHAUSTED, "it is over the limit of %d bytes; shorten it",
                DEFAULT_VALUE_SIZE - 1);
}

static bool parse_horizon(const char *text, Settings *settings, Error *error)
{
    return parse_either(text, "mean", "max", &settings->horizon_is_max, error);
}

static bool parse_learn(const char *text, Settings *settings, Error *error)
{
    return setting_parse_switch(text, &settings->learns_durations, error);
}

static bool parse_half_life(const char *text, Settings *settings, Error *error)
{
    return units_parse_duration(text, &settings->half_life, error);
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
    return setting_parse_switch(text, &settings->auto_create, error);
}

static bool parse_privacy(const char *text, Settings *settings, Error *error)
{
    return setting_parse_switch(text, &settings->is_private, error);
}

static bool parse_months(const char *text, int64_t least, int64_t *months, Error *error)
{
    return (units_parse_count(text, months, error) && *months >= least &&
            *months <= MONTHS_PER_YEAR) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not a whole number from %d to 12", text,
                (int)least);
}

static bool parse_year_start(const char *text, Settings *settings, Error *error)
{
    return parse_months(text, 1, &settings->year_start, error);
}

static bool parse_time_zone(const char *text, Settings *settings, Error *error)
{
    return snprintf(settings->time_zone, ZONE_NAME_SIZE, "%s", text) < ZONE_NAME_SIZE ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "unknown time zone '%s'; give one such as Europe/Zurich", text);
}

static bool parse_when_exhausted(const char *text, Settings *settings, Error *error)
{
    static const char *const words[] = {
        [EXHAUSTED_LAST] = "last", [EXHAUSTED_BLOCK] = "block", [EXHAUSTED_IGNORE] = "ignore"};
    int chosen = 0;
    bool is_valid = parse_one_of_three(text, words, &chosen, error);
    settings->when_exhausted = (WhenExhausted)chosen;
    return is_valid;
}

static bool parse_yearly_reset(const char *text, Settings *settings, Error *error)
{
    return setting_parse_switch(text, &settings->resets_at_year_start, error);
}

static bool parse_small_project(const char *text, Settings *settings, Error *error)
{
    return number_parse_typed_core_hours(text, &settings->small_project, error);
}

static bool parse_grace_months(const char *text, Settings *settings, Error *error)
{
    return parse_months(text, 0, &settings->grace_months, error);
}

static bool parse_reserve(const char *text, Settings *settings, Error *error)
{
    return number_parse_typed_core_hours(text, &settings->reserve, error) &&
           (settings->reserve <= INT64_MAX / 4 ||
            FAIL(error, ERROR_INVALID_ARGUMENT, "%s core-hours is too much", text));
}

static bool parse_reserve_months(const char *text, Settings *settings, Error *error)
{
    return parse_months(text, 1, &settings->reserve_months, error);
}

static bool parse_reward_basis(const char *text, Settings *settings, Error *error)
{
    return parse_either(text, "month", "year", &settings->rewards_by_year, error);
}

static bool parse_annualize(const char *text, Settings *settings, Error *error)
{
    return parse_either(text, "months-left", "months-elapsed", &settings->annualizes_by_elapsed,
                        error);
}

const SettingDefinition setting_definitions[SETTING_COUNT] = {
    {"order.policy", SCOPE_PARTITION, "recovery", "How pending jobs are ordered: " POLICY_NAMES ".",
     parse_policy},
    {"order.max_wait", SCOPE_PARTITION, "auto",
     "Jobs that have waited this long go first: a length of time, or off. auto is 7d under llv, "
     "else off.",
     parse_max_wait},
    {"order.within_user", SCOPE_PARTITION, "priority",
     "How a user's own jobs are ordered: priority or llv.", parse_within_user},
    {"backfill.enabled", SCOPE_PARTITION, "true",
     "Whether jobs may start ahead of one that does not fit.", parse_backfill_enabled},
    {"backfill.reservations", SCOPE_PARTITION, "1",
     "How many jobs get a reserved start time: a number, or all.", parse_reservations},
    {"backfill.order", SCOPE_PARTITION, "policy",
     "The order once the reservations are made: policy, shortest or smallest.",
     parse_backfill_order},
    {"durations.learn", SCOPE_PARTITION, "false",
     "Whether a job is expected to run as long as its user's latest did, or to its limit.",
     parse_learn},
    {"llv.default_value", SCOPE_PARTITION, "0:1,7d:0", "The value curve of a job that has none.",
     parse_default_value},
    {"llv.horizon", SCOPE_PARTITION, "mean",
     "The wait that a job saves by going now: the others' mean duration, or their max.",
     parse_horizon},
    {"usage.half_life", SCOPE_DOMAIN, "7d",
     "How fast relative and absolute forget usage; 0 for never.", parse_half_life},
    {"recovery.maximum", SCOPE_DOMAIN, "1000000000000",
     "The value at which projects and users begin, and stop recovering.", parse_recovery_maximum},
    {"recovery.user_rate", SCOPE_DOMAIN, "off",
     "One recovery rate for all users, or off for their project's.", parse_user_rate},
    {"tree.auto_create", SCOPE_SITE, "false",
     "Whether a job of an unknown project or user adds them, or is refused.", parse_auto_create},
    {"allocation.year_start", SCOPE_DOMAIN, "7",
     "The month in which the allocation year begins, from 1 to 12.", parse_year_start},
    {"allocation.time_zone", SCOPE_DOMAIN, "UTC",
     "The zone whose midnights end days, months and years.", parse_time_zone},
    {"allocation.when_exhausted", SCOPE_DOMAIN, "last",
     "Jobs of a project with no balance left: last, block or ignore.", parse_when_exhausted},
    {"allocation.yearly_reset", SCOPE_DOMAIN, "true",
     "Whether a new year resets the values of projects with awards.", parse_yearly_reset},
    {"jeopardy.small_project", SCOPE_DOMAIN, "0",
     "Grants below so many core-hours are neither penalized nor rewarded.", parse_small_project},
    {"jeopardy.grace_months", SCOPE_DOMAIN, "2",
     "How many months' worth a project may fall behind.", parse_grace_months},
    {"jeopardy.reserve", SCOPE_DOMAIN, "0", "Core-hours that are added to each year's pool.",
     parse_reserve},
    {"jeopardy.reserve_months", SCOPE_DOMAIN, "4", "Over how many months the reserve is released.",
     parse_reserve_months},
    {"jeopardy.reward_basis", SCOPE_DOMAIN, "month",
     "The pool is shared by the usage of the month, or of the year.", parse_reward_basis},
    {"jeopardy.annualize", SCOPE_DOMAIN, "months-left",
     "A project's pace is its balance over months-left, or months-elapsed.", parse_annualize},
    {"access.privacy", SCOPE_SITE, "false",
     "Whether users see only their own projects' jobs, usage and values.", parse_privacy},
};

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
