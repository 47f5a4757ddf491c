/* Tells systemd the daemon's state, and feeds its watchdog. These functions do nothing in a build
 * without libsystemd, or when systemd did not start the daemon. */
#pragma once

typedef struct Supervisor Supervisor;

/* Release the result with free. */
Supervisor *supervisor_create(void);

/* Call these around a load or copy of the whole database. In between, the watchdog allows an hour,
 * so that a large database is not taken for a hang. */
void supervisor_begin_loading(Supervisor *supervisor);
void supervisor_end_loading(const Supervisor *supervisor);

/* Call after start-up, and after each reload. `status` is the line that systemctl status shows. */
void supervisor_tell_ready(Supervisor *supervisor, const char *status);
void supervisor_tell_reloading(void);
void supervisor_tell_stopping(void);

/* Call each second from the loop. It feeds the watchdog, and tells the status if that changed. */
void supervisor_tick(Supervisor *supervisor, const char *status);
