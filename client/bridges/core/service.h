/* A bridge as a long-running service: its log, its messages to systemd, its stop signals, and its
 * sleep between polls.
 *
 * A bridge calls service_defer_stop_signals first, and service_notify_ready once it has started.
 * Then it works and calls rate_limiter_sleep in turn, until the sleep returns false. SIGTERM and
 * SIGINT never interrupt the work, so the bridge stops only where it can do so cleanly. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/common/monotonic.h"

/* Writes one line to standard error, after the program's name. Unprintable characters are replaced.
 * The journal adds the time. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Blocks SIGTERM and SIGINT, and ignores SIGPIPE. Call it before any thread is started. */
void service_defer_stop_signals(void);

bool service_should_stop(void);

/* Does nothing without systemd, or without libsystemd in the build. */
void service_notify_ready(void);

/* Tells systemd's watchdog that the bridge is making progress. Call it between the steps of any
 * long work. Never call it from a timer, which would hide a hang. */
void service_ping_watchdog(void);

/* Limits the load on the resource manager: the bridge sleeps at least as long as it has worked. */
typedef struct {
    int64_t work_start_ms; /* by clock_monotonic_ms */
} RateLimiter;

/* Sleeps for as long as the work since the last sleep took, or longer if that is needed to fill
 * `period_ms`. Returns false, at once, if the service should stop. */
bool rate_limiter_sleep(RateLimiter *limiter, int64_t period_ms);
