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

bool setting_parse_switch(const char *text, void *field, Error *error)
{
    static const char *const words[][2] = {
        {"false", "true"}, {"no", "yes"}, {"off", "on"}, {"0", "1"}};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (is_word(text, words[i][0]) || is_word(text, words[i][1])) {
            *(bool *)field = is_word(text, words[i][1]);
            return true;
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither true nor false", text);
}

static bool parse_policy(const char *text, void *field, Error *error)
{
    const Policy **policy = field;
    *policy = policy_find(text, error);
    return *policy != NULL;
}

static bool parse_max_wait(const char *text, void *field, Error *error)
{
    *(int64_t *)field = is_word(text, "auto") ? SETTING_AUTO : SETTING_OFF;
    return is_word(text, "auto") || is_word(text, "off") ||
           units_parse_duration(text, field, error);
}

static bool parse_reservations(const char *text, void *field, Error *error)
{
    *(int64_t *)field = RESERVATIONS_ALL;
    return is_word(text, "all") || units_parse_count(text, field, error) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither a whole number nor all", text);
}

static bool parse_either(const char *text, const char *usual, const char *other, bool *is_other,
                         Error *error)
{
    *is_other = is_word(text, other);
    return *is_other || is_word(text, usual) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is neither %s nor %s", text, usual, other);
}

static bool parse_choice(const char *text, const char *const words[3], void *field, Error *error)
{
    if (words[2] == NULL) {
        return parse_either(text, words[0], words[1], field, error);
    }
    for (unsigned i = 0; i < 3; i++) {
        if (is_word(text, words[i])) {
            *(unsigned *)field = i;
            return true;
        }
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is none of %s, %s and %s", text, words[0],
                words[1], words[2]);
}

static bool parse_within_user(const char *text, void *field, Error *error)
{
    bool is_llv = false;
    bool is_valid = parse_either(text, "priority", llv_policy.name, &is_llv, error);
    *(const Policy **)field = is_llv ? &llv_policy : NULL;
    return is_valid;
}

static bool parse_default_value(const char *text, void *record, Error *error)
{
    Settings *settings = record;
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

static bool parse_duration(const char *text, void *field, Error *error)
{
    return units_parse_duration(text, field, error);
}

static bool parse_count(const char *text, void *field, Error *error)
{
    return units_parse_count(text, field, error);
}

static bool parse_user_rate(const char *text, void *record, Error *error)
{
    Settings *settings = record;
    settings->has_user_rate = !is_word(text, "off");
    return !settings->has_user_rate || units_parse_fraction(text, &settings->user_rate, error);
}

static bool parse_months(const char *text, int64_t least, int64_t *months, Error *error)
{
    return (units_parse_count(text, months, error) && *months >= least &&
            *months <= MONTHS_PER_YEAR) ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "'%s' is not a whole number from %d to 12", text,
                (int)least);
}

static bool parse_months_from_1(const char *text, void *field, Error *error)
{
    return parse_months(text, 1, field, error);
}

static bool parse_time_zone(const char *text, void *field, Error *error)
{
    return snprintf(field, ZONE_NAME_SIZE, "%s", text) < ZONE_NAME_SIZE ||
           FAIL(error, ERROR_INVALID_ARGUMENT,
                "unknown time zone '%s'; give one such as Europe/Zurich", text);
}

static bool parse_core_hours(const char *text, void *field, Error *error)
{
    return number_parse_typed_core_hours(text, field, error);
}

static bool parse_months_from_0(const char *text, void *field, Error *error)
{
    return parse_months(text, 0, field, error);
}

static bool parse_reserve(const char *text, void *field, Error *error)
{
    return parse_core_hours(text, field, error) &&
           (*(int64_t *)field <= INT64_MAX / 4 ||
            FAIL(error, ERROR_INVALID_ARGUMENT, "%s core-hours is too much", text));
}

#define FIELD(name) .offset = offsetof(Settings, name)
#define WHOLE_RECORD .offset = 0 /* for a parser that sets several fields */

const SettingDefinition setting_definitions[SETTING_COUNT] = {
    {"order.policy", "recovery", "How pending jobs are ordered: " POLICY_NAMES ".", parse_policy,
     FIELD(policy), SCOPE_PARTITION},
    {"order.max_wait", "auto",
     "Jobs that have waited this long go first: a length of time, or off. auto is 7d under llv, "
     "else off.",
     parse_max_wait, FIELD(max_wait), SCOPE_PARTITION},
    {"order.within_user", "priority", "How a user's own jobs are ordered: priority or llv.",
     parse_within_user, FIELD(within_user), SCOPE_PARTITION},
    {"backfill.enabled", "true", "Whether jobs may start ahead of one that does not fit.",
     setting_parse_switch, FIELD(backfill_enabled), SCOPE_PARTITION},
    {"backfill.reservations", "1", "How many jobs get a reserved start time: a number, or all.",
     parse_reservations, FIELD(reservations), SCOPE_PARTITION},
    {"backfill.order", "policy",
     "The order once the reservations are made: policy, shortest or smallest.",
     FIELD(backfill_order), SCOPE_PARTITION,
     .words = {[BACKFILL_BY_POLICY] = "policy",
               [BACKFILL_SHORTEST] = "shortest",
               [BACKFILL_SMALLEST] = "smallest"}},
    {"durations.learn", "false",
     "Whether a job is expected to run as long as its user's latest did, or to its limit.",
     setting_parse_switch, FIELD(learns_durations), SCOPE_PARTITION},
    {"llv.default_value", "0:1,7d:0", "The value curve of a job that has none.",
     parse_default_value, WHOLE_RECORD, SCOPE_PARTITION},
    {"llv.horizon", "mean",
     "The wait that a job saves by going now: the others' mean duration, or their max.",
     FIELD(horizon_is_max), SCOPE_PARTITION, .words = {"mean", "max"}},
    {"usage.half_life", "7d", "How fast relative and absolute forget usage; 0 for never.",
     parse_duration, FIELD(half_life), SCOPE_DOMAIN},
    {"recovery.maximum", "1000000000000",
     "The value at which projects and users begin, and stop recovering.", parse_count,
     FIELD(recovery_maximum), SCOPE_DOMAIN},
    {"recovery.user_rate", "off", "One recovery rate for all users, or off for their project's.",
     parse_user_rate, WHOLE_RECORD, SCOPE_DOMAIN},
    {"tree.auto_create", "false",
     "Whether a job of an unknown project or user adds them, or is refused.", setting_parse_switch,
     FIELD(auto_create), SCOPE_SITE},
    {"allocation.year_start", "7", "The month in which the allocation year begins, from 1 to 12.",
     parse_months_from_1, FIELD(year_start), SCOPE_DOMAIN},
    {"allocation.time_zone", "UTC", "The zone whose midnights end days, months and years.",
     parse_time_zone, FIELD(time_zone), SCOPE_DOMAIN},
    {"allocation.when_exhausted", "last",
     "Jobs of a project with no balance left: last, block or ignore.", FIELD(when_exhausted),
     SCOPE_DOMAIN,
     .words =
         {[EXHAUSTED_LAST] = "last", [EXHAUSTED_BLOCK] = "block", [EXHAUSTED_IGNORE] = "ignore"}},
    {"allocation.yearly_reset", "true",
     "Whether a new year resets the values of projects with awards.", setting_parse_switch,
     FIELD(resets_at_year_start), SCOPE_DOMAIN},
    {"jeopardy.small_project", "0",
     "Grants below so many core-hours are neither penalized nor rewarded.", parse_core_hours,
     FIELD(small_project), SCOPE_DOMAIN},
    {"jeopardy.grace_months", "2", "How many months' worth a project may fall behind.",
     parse_months_from_0, FIELD(grace_months), SCOPE_DOMAIN},
    {"jeopardy.reserve", "0", "Core-hours that are added to each year's pool.", parse_reserve,
     FIELD(reserve), SCOPE_DOMAIN},
    {"jeopardy.reserve_months", "4", "Over how many months the reserve is released.",
     parse_months_from_1, FIELD(reserve_months), SCOPE_DOMAIN},
    {"jeopardy.reward_basis", "month",
     "The pool is shared by the usage of the month, or of the year.", FIELD(rewards_by_year),
     SCOPE_DOMAIN, .words = {"month", "year"}},
    {"jeopardy.annualize", "months-left",
     "A project's pace is its balance over months-left, or months-elapsed.",
     FIELD(annualizes_by_elapsed), SCOPE_DOMAIN, .words = {"months-left", "months-elapsed"}},
    {"access.privacy", "false",
     "Whether users see only their own projects' jobs, usage and values.", setting_parse_switch,
     FIELD(is_private), SCOPE_SITE},
};

bool setting_parse(const SettingDefinition *definition, const char *text, void *record,
                   Error *error)
{
    void *field = (char *)record + definition->offset;
    bool is_valid = definition->parse != NULL ? definition->parse(text, field, error)
                                              : parse_choice(text, definition->words, field, error);
    return is_valid || FAIL_IN(error, "%s", definition->key);
}

bool setting_find(const char *key, const SettingDefinition *more, size_t more_count,
                  size_t *position, Error *error)
{
    Suggestion suggestion = {.typed = key};
    for (size_t i = 0; i < SETTING_COUNT + more_count; i++) {
        const char *known =
            i < SETTING_COUNT ? setting_definitions[i].key : more[i - SETTING_COUNT].key;
        if (is_word(key, known)) {
            *position = i;
            return true;
        }
        suggestion_consider(&suggestion, known);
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
    if (!setting_find(edit->key, NULL, 0, position, error)) {
        return false;
    }
    const SettingDefinition *definition = &setting_definitions[*position];
    if (scope != SCOPE_SITE && scope != definition->scope) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s cannot be set here; set it for %s",
                    definition->key, setters[definition->scope]);
    }
    Settings scratch;
    return edit->value[0] == '\0' || setting_parse(definition, edit->value, &scratch, error);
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
    return setting_find(key, NULL, 0, &position, &unused) ? setting_text(site, NULL, position) : "";
}

Settings settings_resolve(const Overrides *site, const Overrides *own)
{
    Settings settings = {0};
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        Error unused; /* overrides hold valid text only */
        setting_parse(&setting_definitions[i], setting_text(site, own, i), &settings, &unused);
    }
    if (settings.max_wait == SETTING_AUTO) {
        int64_t by_policy = settings.policy->default_max_wait;
        settings.max_wait = by_policy > 0 ? by_policy : SETTING_OFF;
    }
    return settings;
}
