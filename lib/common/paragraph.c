#include "lib/common/paragraph.h"

#include <stdio.h>

void paragraph_add_from_list(Paragraph *paragraph, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measured) + 1;
    va_end(measured);

    ARRAY_RESERVE(*paragraph, paragraph->count + size);
    vsnprintf(paragraph->items + paragraph->count, size, format, arguments);
    paragraph->count += size - 1;
}

void paragraph_add(Paragraph *paragraph, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    paragraph_add_from_list(paragraph, format, arguments);
    va_end(arguments);
}
