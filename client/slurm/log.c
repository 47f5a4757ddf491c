#include "client/slurm/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "lib/base/error.h"

void log_line(const char *format, ...)
{
    char text[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    Error printable;
    error_set(&printable, ERROR_NONE, "%s", text);
    fprintf(stderr, "fairshared-slurm: %s\n", printable.message);
}
