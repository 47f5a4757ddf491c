#include "lib/base/paragraph.h"

#include <stdarg.h>
#include <stdio.h>

void paragraph_add(Paragraph *paragraph, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    ARRAY_RESERVE(*paragraph, paragraph->count + size);
    va_start(arguments, format);
    vsnprintf(paragraph->items + paragraph->count, size, format, arguments);
    va_end(arguments);
    paragraph->count += size - 1;
}
