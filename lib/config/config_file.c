#include "lib/config/config_file.h"

#include <errno.h>
#include <strings.h>

#include "lib/common/file.h"
#include "lib/common/ini_text.h"
#include "lib/common/memory.h"

enum {
    FILE_SIZE_MAX = 1 << 20
};

static bool is_already_set(const Overrides *overrides, const char *key)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (strcasecmp(setting_definitions[i].key, key) == 0) {
            return overrides->values[i] != NULL;
        }
    }
    return false;
}

static bool take_setting(void *context, const char *key, const char *value, Error *error)
{
    Overrides *overrides = context;
    if (is_already_set(overrides, key)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s is set twice; remove one", key);
    }
    return overrides_edit(overrides, SCOPE_SITE, &(SettingEdit){key, value}, 1, error);
}

bool config_file_read(FILE *file, Overrides *overrides, Error *error)
{
    size_t size = 0;
    char *text = stream_read_all(file, FILE_SIZE_MAX, &size);
    bool parsed = false;
    if (ferror(file)) {
        error_set(error, ERROR_INVALID_ARGUMENT, "%s", strerror(errno));
    } else if (size > FILE_SIZE_MAX) {
        error_set(error, ERROR_INVALID_ARGUMENT, "larger than the limit of 1 MiB");
    } else {
        parsed = ini_text_parse(text, size, take_setting, overrides, error);
    }
    free(text);
    if (!parsed) {
        overrides_clear(overrides);
    }
    return parsed;
}
