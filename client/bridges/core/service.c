#include "client/bridges/core/service.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#else
#define sd_notify(unset_environment, state) ((void)0)
#endif

#include "lib/common/amount.h"
#include "lib/common/error.h"

enum {
    WATCHDOG_PING_MS = 1000,
};

void log_line(const char *format, ...)
{
    Error printable;
    va_list arguments;
    va_start(arguments, format);
    error_set_from_list(&printable, ERROR_NONE, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, printable.message);
}

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

void service_defer_stop_signals(void)
{
    sigset_t signals = stop_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
}

bool service_should_stop(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT);
}

/* Returns early if a stop signal arrives. */
static void sleep_interruptibly(int64_t milliseconds)
{
    sigset_t signals = stop_signals();
    struct timespec length = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    int taken = sigtimedwait(&signals, NULL, &length);
    if (taken > 0) {
        /* sigtimedwait has consumed the signal. Raise it again: the signal is blocked, so it stays
         * pending for service_should_stop. */
        raise(taken);
    }
}

void service_notify_ready(void)
{
    sd_notify(0, "READY=1");
}

void service_ping_watchdog(void)
{
    sd_notify(0, "WATCHDOG=1");
}

bool rate_limiter_sleep(RateLimiter *limiter, int64_t period_ms)
{
    int64_t now = clock_monotonic_ms();
    int64_t worked = now - limiter->work_start_ms;
    int64_t end = now + amount_max(worked, period_ms - worked);
    for (; now < end && !service_should_stop(); now = clock_monotonic_ms()) {
        service_ping_watchdog();
        sleep_interruptibly(amount_min(end - now, WATCHDOG_PING_MS));
    }
    limiter->work_start_ms = clock_monotonic_ms();
    return !service_should_stop();
}
