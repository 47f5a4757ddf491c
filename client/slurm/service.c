#include "client/slurm/service.h"

#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#endif

static void notify(const char *state)
{
#ifdef HAVE_SYSTEMD
    sd_notify(0, state);
#else
    (void)state;
#endif
}

void service_tell_ready(void)
{
    notify("READY=1");
}

void service_pulse(void)
{
    notify("WATCHDOG=1");
}
