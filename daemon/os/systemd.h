/* Tells systemd how the daemon is. Does nothing without libsystemd, or when run by something else.
 */
#pragma once

#include <stdint.h>

#include "lib/common/error.h"

struct Daemon;

typedef struct {
    uint64_t watchdog_us;            /* 0 if there is no watchdog */
    char status[ERROR_MESSAGE_SIZE]; /* as last told */
} Supervisor;

void supervisor_init(Supervisor *supervisor);

/* Around a load of the database. The watchdog then allows an hour, so that a large one is not
 * taken for a hang. */
void supervisor_begin_loading(Supervisor *supervisor);
void supervisor_end_loading(const Supervisor *supervisor);

/* After start-up, and after a reload. */
void supervisor_tell_ready(struct Daemon *daemon);
void supervisor_tell_reloading(void);
void supervisor_tell_stopping(void);

/* Call each second, from the loop. Feeds the watchdog, and tells the status if it has changed. */
void supervisor_tick(struct Daemon *daemon);
