#include "daemon/os/systemd.h"

#include <inttypes.h>
#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#endif

#include "daemon/daemon.h"

#define LOADING_ALLOWANCE_US (SECONDS_PER_HOUR * 1000000)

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

static const char *status_of(const Daemon *daemon)
{
    if (daemon->batch.failure.code != ERROR_NONE) {
        return daemon->batch.failure.message;
    }
    if (daemon->config_error.code != ERROR_NONE) {
        return daemon->config_error.message;
    }
    if (daemon->clock_watch.warning.code != ERROR_NONE) {
        return "The system's clock is not believed; see fsctl status";
    }
    return daemon->group != NULL ? daemon->group->notice.reason.message : "Ready";
}

static void set_watchdog(const Supervisor *supervisor, int64_t time_us)
{
    if (supervisor->watchdog_us != 0) {
        notify("WATCHDOG_USEC", units_format("%" PRId64, time_us).text);
    }
}

void supervisor_init(Supervisor *supervisor)
{
    *supervisor = (Supervisor){0};
#ifdef HAVE_SYSTEMD
    sd_watchdog_enabled(0, &supervisor->watchdog_us);
#endif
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

void supervisor_tell_ready(Daemon *daemon)
{
    tell_status(&daemon->supervisor, status_of(daemon));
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

void supervisor_tick(Daemon *daemon)
{
    tell_status(&daemon->supervisor, status_of(daemon));
    if (daemon->supervisor.watchdog_us != 0) {
        notify("WATCHDOG", "1");
    }
}
