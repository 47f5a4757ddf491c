/* The one table of the scheduling settings, which serves the config file, --set, checks and help.
 *
 * A setting is text. The site, a domain and a partition each keep the text that was set for them in
 * their Overrides. overrides_edit checks the text as it comes in, so settings_resolve, which parses
 * the text in force into a Settings, cannot fail. */
#pragma once

#include "lib/engine/model/settings.h"

/* Who may set a setting, besides the whole site, which may set them all. */
typedef enum {
    SCOPE_SITE,
    SCOPE_DOMAIN,
    SCOPE_PARTITION,
} SettingScope;

typedef struct {
    const char *key;
    const char *default_value;
    const char *help;
    bool (*parse)(const char *text, void *field, Error *error);
    size_t offset; /* of the field that `parse` sets, in Settings or in the host's record */
    SettingScope scope;
    /* For a choice, which has no `parse`. The field gets the position of the word: it is a bool for
     * two words, and an enum for three. */
    const char *words[3];
} SettingDefinition;

extern const SettingDefinition setting_definitions[SETTING_COUNT];

/* Finds the key in any letter case, first in the table and then in `more`, whose positions follow
 * the table's. An error suggests a close key. */
bool setting_find(const char *key, const SettingDefinition *more, size_t more_count,
                  size_t *position, Error *error);

/* Applies all of the edits, or none if one is invalid or not for this scope. */
bool overrides_edit(Overrides *overrides, SettingScope scope, const SettingEdit *edits,
                    size_t count, Error *error);

Overrides overrides_copy(const Overrides *overrides);
void overrides_clear(Overrides *overrides);

/* The text in force of the setting at that position in the table, chosen as by settings_resolve. */
const char *setting_text(const Overrides *site, const Overrides *own, size_t position);

/* The site's text in force, by a key that is in the table. */
const char *setting_text_by_key(const Overrides *site, const char *key);

/* Parses the text into the setting's field of `record`. An error names the key. */
bool setting_parse(const SettingDefinition *definition, const char *text, void *record,
                   Error *error);

/* `field` is a bool. */
bool setting_parse_switch(const char *text, void *field, Error *error);

/* Takes each setting from `own`, or else from `site`, or else its default. `own` may be NULL. */
Settings settings_resolve(const Overrides *site, const Overrides *own);
