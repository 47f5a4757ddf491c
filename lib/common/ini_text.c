#include "lib/common/ini_text.h"

#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VALUE_ENDS "#;\r\n"

enum {
    KEY_SIZE = 256
};

typedef struct {
    const char *next_line;
    int line_number;
    const char *value; /* of the line that inih has now; it ends with the line or at a comment */
    IniTaker *take;
    void *context;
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

/* Hands inih each line without indentation, which it would take for a continued value. The value
 * and the comment are left out too, since inih's buffer holds only 200 bytes. */
static char *read_line(char *line, int size, void *context)
{
    Reading *reading = context;
    if (*reading->next_line == '\0') {
        return NULL;
    }
    const char *start = reading->next_line + strspn(reading->next_line, " \t");
    size_t length = strcspn(start, "=:" VALUE_ENDS);
    length += start[length] == '=' || start[length] == ':';
    reading->value = start + length;
    const char *end = start + strcspn(start, "\r\n");
    end += *end == '\r';
    end += *end == '\n';
    reading->next_line = end;
    reading->line_number++;

    if (length + 2 > (size_t)size) {
        Error cause;
        error_set(&cause, ERROR_INVALID_ARGUMENT,
                  "the name is longer than the limit of %d characters", size - 3);
        fail_line(reading, &cause);
        return NULL;
    }
    snprintf(line, (size_t)size, "%.*s\n", (int)length, start);
    return line;
}

/* `*length` is that of the text, before and after. */
static const char *trim(const char *text, const char *padding, size_t *length)
{
    for (; *length > 0 && strchr(padding, text[0]) != NULL; (*length)--) {
        text++;
    }
    while (*length > 0 && strchr(padding, text[*length - 1]) != NULL) {
        (*length)--;
    }
    return text;
}

static bool take_value(const Reading *reading, const char *key, Error *error)
{
    size_t length = strcspn(reading->value, VALUE_ENDS);
    const char *quoted = trim(reading->value, " \t\f\v", &length);
    const char *start = trim(quoted, "\"'", &length);
    if (length == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s has no value; give one or remove the line",
                    key);
    }
    char *value = strndup(start, length);
    bool is_taken = value != NULL ? reading->take(reading->context, key, value, error)
                                  : FAIL(error, ERROR_INTERNAL, "out of memory");
    free(value);
    return is_taken;
}

static int take_line(void *context, const char *section, const char *name, const char *no_value)
{
    (void)no_value;
    Reading *reading = context;
    size_t length = strlen(section);
    section = trim(section, " \t", &length);
    char key[KEY_SIZE];
    if (length == 0 || strchr(name, '.') != NULL) {
        snprintf(key, sizeof(key), "%s", name);
    } else {
        snprintf(key, sizeof(key), "%.*s.%s", (int)length, section, name);
    }
    Error cause;
    return take_value(reading, key, &cause) ? 1 : fail_line(reading, &cause);
}

bool ini_text_parse(const char *text, size_t size, IniTaker *take, void *context, Error *error)
{
    if (strlen(text) != size) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has NUL bytes; save it as UTF-8 text");
    }
    Reading reading = {.next_line = text, .take = take, .context = context, .error = error};
    int bad_line = ini_parse_stream(read_line, &reading, take_line, &reading);
    if (bad_line != 0 && bad_line != reading.error_line) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "line %d: neither a [section] nor a name = value", bad_line);
    }
    return reading.error_line == 0 || FAIL_IN(error, "line %d", reading.error_line);
}
