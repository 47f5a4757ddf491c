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

static const char *label_of(int priority)
{
    switch (priority) {
    case LOG_ERR:
        return "error: ";
    case LOG_WARNING:
        return "warning: ";
    default:
        return "";
    }
}

void log_message(int priority, const char *format, ...)
{
    char raw[2 * ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof(raw), format, arguments);
    va_end(arguments);

    Error line;
    error_set(&line, ERROR_NONE, "%s", raw);
    if (is_logging_to_journal()) {
        fprintf(stderr, "<%d>%s\n", priority, line.message);
    } else {
        fprintf(stderr, "%s %s%s\n", units_format_time(time(NULL)).text, label_of(priority),
                line.message);
    }
}
