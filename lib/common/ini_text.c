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
    const char *value; /* in inih's current line; it ends with the line or at a comment */
    IniHandler *handle;
    void *context;
    Error *error;
    int error_line;
} Parser;

static int fail_line(Parser *parser, const Error *cause)
{
    if (parser->error_line == 0) {
        *parser->error = *cause;
        parser->error_line = parser->line_number;
    }
    return 0;
}

/* Hands inih each line without indentation, which it would take for a continued value. The value
 * and the comment are left out too, since inih's buffer holds only 200 bytes. */
static char *read_line(char *line, int size, void *context)
{
    Parser *parser = context;
    if (*parser->next_line == '\0') {
        return NULL;
    }
    const char *start = parser->next_line + strspn(parser->next_line, " \t");
    size_t length = strcspn(start, "=:" VALUE_ENDS);
    length += start[length] == '=' || start[length] == ':';
    parser->value = start + length;
    const char *end = start + strcspn(start, "\r\n");
    end += *end == '\r';
    end += *end == '\n';
    parser->next_line = end;
    parser->line_number++;

    if (length + 2 > (size_t)size) {
        Error cause;
        error_set(&cause, ERROR_INVALID_ARGUMENT,
                  "the name is longer than the limit of %d characters", size - 3);
        fail_line(parser, &cause);
        return NULL;
    }
    snprintf(line, (size_t)size, "%.*s\n", (int)length, start);
    return line;
}

/* Returns the start of the text without `padding` at its ends, and updates `*length`. */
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

static bool handle_value(const Parser *parser, const char *key, Error *error)
{
    size_t length = strcspn(parser->value, VALUE_ENDS);
    const char *quoted = trim(parser->value, " \t\f\v", &length);
    const char *start = trim(quoted, "\"'", &length);
    if (length == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "%s has no value; give one or remove the line",
                    key);
    }
    char *value = strndup(start, length);
    bool is_handled = value != NULL ? parser->handle(parser->context, key, value, error)
                                    : FAIL(error, ERROR_INTERNAL, "out of memory");
    free(value);
    return is_handled;
}

static int handle_line(void *context, const char *section, const char *name, const char *no_value)
{
    (void)no_value;
    Parser *parser = context;
    size_t length = strlen(section);
    section = trim(section, " \t", &length);
    char key[KEY_SIZE];
    if (length == 0 || strchr(name, '.') != NULL) {
        snprintf(key, sizeof(key), "%s", name);
    } else {
        snprintf(key, sizeof(key), "%.*s.%s", (int)length, section, name);
    }
    Error cause;
    return handle_value(parser, key, &cause) ? 1 : fail_line(parser, &cause);
}

bool ini_text_parse(const char *text, size_t size, IniHandler *handle, void *context, Error *error)
{
    if (strlen(text) != size) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has NUL bytes; save it as UTF-8 text");
    }
    Parser parser = {.next_line = text, .handle = handle, .context = context, .error = error};
    int bad_line = ini_parse_stream(read_line, &parser, handle_line, &parser);
    if (bad_line != 0 && bad_line != parser.error_line) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "line %d: neither a [section] nor a name = value", bad_line);
    }
    return parser.error_line == 0 || FAIL_IN(error, "line %d", parser.error_line);
}
