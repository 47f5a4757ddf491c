#include "daemon/os/systemd.h"

#include <inttypes.h>
#include <stdio.h>
#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#endif

#include "daemon/os/clock.h"
#include "lib/common/memory.h"
#include "lib/common/units.h"

#define LOADING_ALLOWANCE_US (SECONDS_PER_HOUR * 1000000)

struct Supervisor {
    uint64_t watchdog_us;            /* 0 if there is no watchdog */
    char status[ERROR_MESSAGE_SIZE]; /* as last told */
};

static void notify(const char *name, const char *value)
{
#ifdef HAVE_SYSTEMD
    sd_notifyf(0, "%s=%s", name, value);
#else
    (void)name;
    (void)value;
#endif
}

static void tell_status(Supervisor *supervisor, const char *status)
{
    if (strcmp(supervisor->status, status) != 0) {
        snprintf(supervisor->status, sizeof(supervisor->status), "%s", status);
        notify("STATUS", status);
    }
}

static void set_watchdog(const Supervisor *supervisor, int64_t time_us)
{
    if (supervisor->watchdog_us != 0) {
        notify("WATCHDOG_USEC", units_format("%" PRId64, time_us).text);
    }
}

Supervisor *supervisor_create(void)
{
    Supervisor *supervisor = memory_new(1, sizeof(*supervisor));
#ifdef HAVE_SYSTEMD
    sd_watchdog_enabled(0, &supervisor->watchdog_us);
#endif
    return supervisor;
}

void supervisor_begin_loading(Supervisor *supervisor)
{
    tell_status(supervisor, "Loading the database");
    set_watchdog(supervisor, amount_max(LOADING_ALLOWANCE_US, (int64_t)supervisor->watchdog_us));
}

void supervisor_end_loading(const Supervisor *supervisor)
{
    set_watchdog(supervisor, (int64_t)supervisor->watchdog_us);
}

void supervisor_tell_ready(Supervisor *supervisor, const char *status)
{
    tell_status(supervisor, status);
    notify("READY", "1");
}

/* systemd tells by the time which reload is meant. */
void supervisor_tell_reloading(void)
{
    notify("RELOADING", units_format("1\nMONOTONIC_USEC=%" PRId64, clock_monotonic_us()).text);
}

void supervisor_tell_stopping(void)
{
    notify("STOPPING", "1");
}

void supervisor_tick(Supervisor *supervisor, const char *status)
{
    tell_status(supervisor, status);
    if (supervisor->watchdog_us != 0) {
        notify("WATCHDOG", "1");
    }
}
