#include "lib/common/error.h"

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

/* The bytes of the first character, or 0 if it is a control character or not UTF-8. */
static size_t printable_size(const char *text)
{
    /* A code point below these is a control character, or has a shorter encoding. */
    static const unsigned least_by_size[] = {[2] = 0xA0, [3] = 0x800, [4] = 0x10000};
    unsigned first = (unsigned char)text[0];
    if (first < 0xC0 || first >= 0xF8) {
        return first >= ' ' && first < 0x7F;
    }
    size_t size = 2 + (size_t)(first >= 0xE0) + (size_t)(first >= 0xF0);
    unsigned code = first & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if (!continues_character(text[i])) {
            return 0;
        }
        code = code << 6 | ((unsigned char)text[i] & 0x3FU);
    }
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least_by_size[size] && code <= 0x10FFFF && !is_surrogate ? size : 0;
}

void error_set_from_list(Error *error, ErrorCode code, const char *format, va_list arguments)
{
    int length = vsnprintf(error->message, sizeof(error->message), format, arguments);

    error->code = code;
    if (length >= ERROR_MESSAGE_SIZE) {
        drop_last_character(error->message, ERROR_MESSAGE_SIZE - 1);
    }
    for (char *at = error->message; *at != '\0';) {
        size_t size = printable_size(at);
        if (size == 0) {
            *at++ = '?';
        }
        at += size;
    }
}

void error_set(Error *error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set_from_list(error, code, format, arguments);
    va_end(arguments);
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
