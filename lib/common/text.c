#include "lib/common/text.h"

#include <stdio.h>

Sentence sentence_format(const char *format, ...)
{
    Sentence result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof(result.text), format, arguments);
    va_end(arguments);
    return result;
}

void text_append_from_list(TextBuffer *buffer, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measured) + 1;
    va_end(measured);

    ARRAY_RESERVE(*buffer, buffer->count + size);
    vsnprintf(buffer->items + buffer->count, size, format, arguments);
    buffer->count += size - 1;
}

void text_append(TextBuffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_append_from_list(buffer, format, arguments);
    va_end(arguments);
}
