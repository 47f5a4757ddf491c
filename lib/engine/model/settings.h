/* The scheduling settings, both as the text that was set and as the parsed values in force.
 *
 * The site, each domain and each partition have one of each. commands/settings.h has the table of
 * keys, defaults and parsers. docs/settings.md says what each setting means. */
#pragma once

#include "lib/common/calendar.h"

struct Policy;

#define SETTING_OFF INT64_C(-1)
#define SETTING_AUTO INT64_C(-2)
#define RESERVATIONS_ALL INT64_MAX

typedef enum {
    EXHAUSTED_LAST,
    EXHAUSTED_BLOCK,
    EXHAUSTED_IGNORE,
} WhenExhausted;

typedef enum {
    BACKFILL_BY_POLICY,
    BACKFILL_SHORTEST,
    BACKFILL_SMALLEST,
} BackfillOrder;

enum {
    SETTING_COUNT = 24,
    DEFAULT_VALUE_SIZE = 256,
};

/* The settings in force for the site, a domain or a partition. */
typedef struct {
    const struct Policy *policy;
    int64_t max_wait;                 /* or SETTING_OFF */
    const struct Policy *within_user; /* NULL if job priority orders a user's jobs */
    char default_value[DEFAULT_VALUE_SIZE];
    size_t default_fall_count; /* the number of falls in default_value */
    bool horizon_is_max;
    bool learns_durations;
    bool backfill_enabled;
    int64_t reservations;
    BackfillOrder backfill_order;
    int64_t half_life; /* 0 for no decay */
    int64_t recovery_maximum;
    bool has_user_rate;
    Fraction user_rate;
    bool auto_create;
    bool is_private;

    int64_t year_start;
    char time_zone[ZONE_NAME_SIZE];
    WhenExhausted when_exhausted;
    bool resets_at_year_start;

    int64_t small_project; /* core-seconds */
    int64_t grace_months;
    int64_t reserve; /* core-seconds */
    int64_t reserve_months;
    bool rewards_by_year;
    bool annualizes_by_elapsed;
} Settings;

static inline bool settings_backfill_by_length(const Settings *settings)
{
    return settings->backfill_enabled && settings->backfill_order != BACKFILL_BY_POLICY;
}

/* The settings that the site, a domain or a partition has set, by position in the table. NULL means
 * that the setting is inherited. The texts are valid and owned. Empty when zeroed. */
typedef struct {
    char *values[SETTING_COUNT];
} Overrides;

/* One change to overrides. An empty value goes back to inheriting. */
typedef struct {
    const char *key;
    const char *value;
} SettingEdit;
