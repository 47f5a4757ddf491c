#include "client/slurm/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "lib/common/error.h"

void log_line(const char *format, ...)
{
    Error printable;
    va_list arguments;
    va_start(arguments, format);
    error_set_from_list(&printable, ERROR_NONE, format, arguments);
    va_end(arguments);
    fprintf(stderr, "fairshared-slurm: %s\n", printable.message);
}
