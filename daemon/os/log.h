/* The log: one line per message on standard error. Under journald a line begins with its numeric
 * priority. Elsewhere it begins with the time and a word. Control characters become '?'. */
#pragma once

#include <syslog.h>

/* `priority` is LOG_ERR, LOG_WARNING or LOG_INFO. */
void log_message(int priority, const char *format, ...) __attribute__((format(printf, 2, 3)));
