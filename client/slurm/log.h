/* One line per message on standard error, made safe to print. The journal adds the time. */
#pragma once

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
