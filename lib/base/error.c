#include "lib/base/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* Other languages' protobuf decoders refuse a string that ends in half a character. */
static void drop_last_character(char *text, size_t length)
{
    size_t last = length - 1;
    while (last > 0 && continues_character(text[last])) {
        last--;
    }
    text[last] = '\0';
}

void error_set(Error *error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);

    error->code = code;
    if (length >= ERROR_MESSAGE_SIZE) {
        drop_last_character(error->message, ERROR_MESSAGE_SIZE - 1);
    }
    for (char *at = error->message; *at != '\0'; at++) {
        if (iscntrl((unsigned char)*at)) {
            *at = '?';
        }
    }
}

void error_add_context(Error *error, const char *format, ...)
{
    char context[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof(context), format, arguments);
    va_end(arguments);

    Error cause = *error;
    error_set(error, cause.code, "%s: %s", context, cause.message);
}
