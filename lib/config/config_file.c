#include "lib/config/config_file.h"

#include <errno.h>
#include <ini.h>
#include <strings.h>

#include "lib/base/memory.h"
#include "lib/base/stream.h"

enum {
    FILE_SIZE_MAX = 1 << 20,
    KEY_SIZE = 256,
};

typedef struct {
    const char *next_line;
    int line_number;
    Overrides *overrides;
    Error *error;
    int error_line;
} Reading;

static int fail_line(Reading *reading, const Error *cause)
{
    if (reading->error_line == 0) {
        *reading->error = *cause;
        reading->error_line = reading->line_number;
    }
    return 0;
}

/* Hands inih each line without indentation, which it would take for a continued value, and
 * without comments, which may be longer than its buffer. */
static char *read_line(char *line, int size, void *context)
{
    Reading *reading = context;
    if (*reading->next_line == '\0') {
        return NULL;
    }
    const char *start = reading->next_line + strspn(reading->next_line, " \t");
    size_t length = strcspn(start, "#;\r\n");
    const char *end = start + strcspn(start, "\r\n");
    end += *end == '\r';
    end += *end == '\n';
    reading->next_line = end;
    reading->line_number++;

    if (length + 2 > (size_t)size) {
        Error cause;
        error_set(&cause, ERROR_INVALID_ARGUMENT, "longer than the limit of %d characters",
                  size - 2);
        fail_line(reading, &cause);
        return NULL;
    }
    snprintf(line, (size_t)size, "%.*s\n", (int)length, start);
    return line;
}

static bool is_already_set(const Overrides *overrides, const char *key)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (strcasecmp(setting_definitions[i].key, key) == 0) {
            return overrides->values[i] != NULL;
        }
    }
    return false;
}

static const char *trim(const char *text, const char *padding, int *length)
{
    text += strspn(text, padding);
    *length = (int)strlen(text);
    while (*length > 0 && strchr(padding, text[*length - 1]) != NULL) {
        (*length)--;
    }
    return text;
}

static int take_setting(void *context, const char *section, const char *name, const char *value)
{
    Reading *reading = context;
    int length = 0;
    char key[KEY_SIZE];
    section = trim(section, " \t", &length);
    if (length == 0 || strchr(name, '.') != NULL) {
        snprintf(key, sizeof(key), "%s", name);
    } else {
        snprintf(key, sizeof(key), "%.*s.%s", length, section, name);
    }
    char unquoted[KEY_SIZE];
    value = trim(value, "\"'", &length);
    snprintf(unquoted, sizeof(unquoted), "%.*s", length, value);

    Error cause;
    if (is_already_set(reading->overrides, key)) {
        error_set(&cause, ERROR_INVALID_ARGUMENT, "%s is set twice; remove one", key);
    } else if (length == 0) {
        error_set(&cause, ERROR_INVALID_ARGUMENT, "%s has no value; give one or remove the line",
                  key);
    } else if (overrides_edit(reading->overrides, SCOPE_SITE, &(SettingEdit){key, unquoted}, 1,
                              &cause)) {
        return 1;
    }
    return fail_line(reading, &cause);
}

static bool parse_text(const char *text, Overrides *overrides, Error *error)
{
    Reading reading = {.next_line = text, .overrides = overrides, .error = error};
    int bad_line = ini_parse_stream(read_line, &reading, take_setting, &reading);
    if (bad_line != 0 && bad_line != reading.error_line) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "line %d: neither a [section] nor a name = value", bad_line);
    }
    return reading.error_line == 0 || FAIL_IN(error, "line %d", reading.error_line);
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
    } else if (strlen(text) != size) {
        error_set(error, ERROR_INVALID_ARGUMENT, "it has NUL bytes; save it as UTF-8 text");
    } else {
        parsed = parse_text(text, overrides, error);
    }
    free(text);
    if (!parsed) {
        overrides_clear(overrides);
    }
    return parsed;
}
