#include "daemon/os/log.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/common/units.h"

/* A program may inherit JOURNAL_STREAM without the stream, so it is compared with stderr. */
static bool is_logging_to_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    if (stream == NULL || fstat(STDERR_FILENO, &status) != 0) {
        return false;
    }
    ShortText own = units_format("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(stream, own.text) == 0;
}

void log_message(int priority, const char *format, ...)
{
    static const char *const labels[] = {
        [LOG_ERR] = "error: ", [LOG_WARNING] = "warning: ", [LOG_INFO] = ""};
    Error line;
    va_list arguments;
    va_start(arguments, format);
    error_set_from_list(&line, ERROR_NONE, format, arguments);
    va_end(arguments);
    if (is_logging_to_journal()) {
        fprintf(stderr, "<%d>%s\n", priority, line.message);
    } else {
        fprintf(stderr, "%s %s%s\n", units_format_time(time(NULL)).text, labels[priority],
                line.message);
    }
}
