/* The one table of settings, which serves the config file, --set, validation and help. */
#pragma once

#include <stddef.h>

#include "lib/common/amount.h"
#include "lib/common/calendar.h"
#include "lib/common/error.h"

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
    DEFAULT_VALUE_SIZE = 256
};

/* The settings in force for the site, a domain or a partition. */
typedef struct {
    const struct Policy *policy;
    int64_t max_wait;                 /* or SETTING_OFF */
    const struct Policy *within_user; /* NULL for job priority */
    char default_value[DEFAULT_VALUE_SIZE];
    size_t default_fall_count; /* of that curve */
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

/* Whether plans work out the jobs' net values. */
bool settings_appraise_jobs(const Settings *settings);

/* Whether jobs go by lengths that the queue can index, since no plan has to work them out. */
bool settings_index_lengths(const Settings *settings);

/* Who may set a setting. The site may set them all. */
typedef enum {
    SCOPE_SITE,
    SCOPE_DOMAIN,
    SCOPE_PARTITION,
} SettingScope;

typedef bool SettingParser(const char *text, Settings *settings, Error *error);

typedef struct {
    const char *key;
    SettingScope scope;
    const char *default_value;
    const char *help;
    SettingParser *parse;
} SettingDefinition;

enum {
    SETTING_COUNT = 24
};

extern const SettingDefinition setting_definitions[SETTING_COUNT];

/* What one scope has set: valid text by position in the table, NULL where it inherits. Owns the
 * text, and is empty when zeroed. */
typedef struct {
    char *values[SETTING_COUNT];
} Overrides;

/* One change to overrides. An empty value goes back to inheriting. */
typedef struct {
    const char *key;
    const char *value;
} SettingEdit;

/* Applies all of the edits, or none if one is invalid or not for this scope. */
bool overrides_edit(Overrides *overrides, SettingScope scope, const SettingEdit *edits,
                    size_t count, Error *error);

Overrides overrides_copy(const Overrides *overrides);
void overrides_clear(Overrides *overrides);

/* The text in force of the setting at that position in the table, as for settings_resolve. */
const char *setting_text(const Overrides *site, const Overrides *own, size_t position);

/* The same for the site, by a key that is in the table. */
const char *setting_text_by_key(const Overrides *site, const char *key);

bool setting_parse_switch(const char *text, bool *on, Error *error);

/* The defaults, then the site's overrides, then `own` unless NULL. */
Settings settings_resolve(const Overrides *site, const Overrides *own);
