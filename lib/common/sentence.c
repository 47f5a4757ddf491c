#include "lib/common/sentence.h"

#include <stdarg.h>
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
