#include "client/simulator/variant.h"

#include <ctype.h>
#include <errno.h>

#include "lib/common/text.h"
#include "lib/config/config.h"
#include "lib/engine/commands/settings.h"
#include "lib/engine/fairshare/policy.h"

static bool begins_with_key(const char *text)
{
    text += strspn(text, " ");
    if (!isalpha((unsigned char)*text)) {
        return false;
    }
    while (isalnum((unsigned char)*text) || *text == '.' || *text == '_' || *text == '-') {
        text++;
    }
    return *text == '=';
}

/* Cuts the list after its first setting. Returns the rest, or NULL if there is none. */
static char *cut_after_setting(char *list)
{
    for (char *comma = strchr(list, ','); comma != NULL; comma = strchr(comma + 1, ',')) {
        if (begins_with_key(comma + 1)) {
            *comma = '\0';
            return comma + 1;
        }
    }
    return NULL;
}

static bool read_setting_list(char *list, Overrides *settings, Error *error)
{
    while (list != NULL) {
        char *rest = cut_after_setting(list);
        if (!config_assign_site(settings, list + strspn(list, " "), error)) {
            return false;
        }
        list = rest;
    }
    return true;
}

static bool read_config_file(const char *path, Overrides *settings, Error *error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return FAIL(error, ERROR_NOT_FOUND,
                    "cannot read %s: %s; give a config file, or NAME:KEY=VALUE such as "
                    "first:order.policy=fifo",
                    path, strerror(errno));
    }
    bool is_valid = config_read_site_file(file, settings, error);
    fclose(file);
    return is_valid || FAIL_IN(error, "%s", path);
}

static char *copy_name_without_extension(const char *path)
{
    const char *slash = strrchr(path, '/');
    char *stem = memory_copy_text(slash != NULL ? slash + 1 : path);
    char *dot = strrchr(stem, '.');
    if (dot != NULL && dot != stem) {
        *dot = '\0';
    }
    return stem;
}

/* Modifies `text`. The caller frees the variant, even on failure. */
static bool read_variant(char *text, Variant *variant, Error *error)
{
    char *colon = strchr(text, ':');
    bool has_list = colon != NULL && begins_with_key(colon + 1);
    if (!has_list && begins_with_key(text)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "the settings have no name; write NAME:%s",
                    text);
    }
    if (colon == NULL) {
        variant->name = copy_name_without_extension(text);
        return read_config_file(text, &variant->settings, error);
    }
    *colon = '\0';
    variant->name = memory_copy_text(text);
    char *source = colon + 1;
    bool is_read = has_list
                       ? read_setting_list(source, &variant->settings, error)
                       : *source == '\0' || read_config_file(source, &variant->settings, error);
    return is_read || FAIL_IN(error, "%s", variant->name);
}

static bool check_name(const Variants *variants, const char *name, Error *error)
{
    if (text_has_only(name, " ") || strlen(name) > NAME_LENGTH_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "give a name of 1 to %d bytes before the colon",
                    NAME_LENGTH_MAX);
    }
    return !variants_have(variants, name) ||
           FAIL(error, ERROR_ALREADY_EXISTS, "the name '%s' is given twice; rename one", name);
}

static void variant_free(Variant *variant)
{
    free(variant->name);
    overrides_clear(&variant->settings);
}

bool variants_add(Variants *variants, const char *text, Error *error)
{
    Variant variant = {0};
    char *copy = memory_copy_text(text);
    bool is_valid =
        read_variant(copy, &variant, error) && check_name(variants, variant.name, error);
    free(copy);
    if (!is_valid) {
        variant_free(&variant);
        return false;
    }
    ARRAY_PUSH(*variants, variant);
    return true;
}

static void add_policy(Variants *variants, const Policy *policy)
{
    Variant variant = {.name = memory_copy_text(policy->name)};
    Error unused;
    overrides_edit(&variant.settings, SCOPE_SITE, &(SettingEdit){"order.policy", policy->name}, 1,
                   &unused);
    ARRAY_PUSH(*variants, variant);
}

void variants_add_defaults(Variants *variants, bool has_values)
{
    add_policy(variants, &fifo_policy);
    for (const Policy *const *at = all_policies; *at != NULL; at++) {
        if (*at != &fifo_policy && (has_values || (*at)->appraise == NULL)) {
            add_policy(variants, *at);
        }
    }
}

bool variants_have(const Variants *variants, const char *name)
{
    for (size_t i = 0; i < variants->count; i++) {
        if (strcmp(variants->items[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

void variants_inherit(Variants *variants, const Overrides *base)
{
    for (size_t i = 0; i < variants->count; i++) {
        char **values = variants->items[i].settings.values;
        for (size_t j = 0; j < SETTING_COUNT; j++) {
            if (values[j] == NULL && base->values[j] != NULL) {
                values[j] = memory_copy_text(base->values[j]);
            }
        }
    }
}

void variants_free(Variants *variants)
{
    for (size_t i = 0; i < variants->count; i++) {
        variant_free(&variants->items[i]);
    }
    ARRAY_FREE(*variants);
}
