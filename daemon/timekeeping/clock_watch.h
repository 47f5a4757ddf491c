/* Deals with a step of the system's clock that the daemon does not believe (see os/clock.h).
 *
 * While a step is in doubt, the daemon warns every client, and refuses the writes that need the
 * true date. An administrator can confirm any step forward. A step forward of up to three weeks is
 * also believed once the clock has kept to it for 15 minutes. Believing a step is a command,
 * ClockStep, so that standbys follow. The doubt is stored, and so outlasts a restart. */
#pragma once

#include "daemon/commit/commit.h"

enum {
    CLOCK_ROUNDING = 1 /* the seconds by which a past step may leave the daemon's time ahead */
};

typedef struct ClockWatch ClockWatch;

/* Hooks into the commit path, and calls clock_watch_resume. Release the result with free. */
ClockWatch *clock_watch_create(Committer *committer, Clock *clock, Connections *connections);

/* Makes the engine's time the clock's reference. Call it when a standby's engine has moved on. */
void clock_watch_resume(ClockWatch *watch);

/* Call each second, while the commit path is idle. It may open a batch. */
void clock_watch_tick(ClockWatch *watch);

/* Call before a client's write. Fails if the write needs the true date, and that is in doubt. */
bool clock_watch_admit(ClockWatch *watch, const Call *call);

/* Believes a step forward. It may open a batch. */
bool clock_watch_confirm(ClockWatch *watch, Error *error);

/* What to do about the step. The code is ERROR_NONE if no step is in doubt. */
const Error *clock_watch_warning(const ClockWatch *watch);

/* The handler of ClockStep. Its part is the Clock. */
Handler clock_step_apply;
