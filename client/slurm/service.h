/* Word to systemd. Without it, or without libsystemd in the build, these do nothing. */
#pragma once

void service_tell_ready(void);

/* Tells the watchdog that the bridge is getting on. Call it between the steps of any long work, and
 * never from a timer, which would hide a hang. */
void service_pulse(void);
