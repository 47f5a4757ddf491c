/* Deals with a step of the system's clock that is not believed (base/clock.h): tells of it, and
 * moves the daemon's time on once it is confirmed.
 *
 * An administrator can confirm any step forward. A resource manager confirms one of up to 31 days
 * as far as the dates of its events reach. It may share the host's clock, so it is not heard in the
 * first ten minutes of a step that the daemon saw happen. */
#pragma once

#include "daemon/rpc/methods.h"

/* Empty when zeroed. */
typedef struct {
    bool has_step;
    int64_t since;        /* the daemon's time before the step */
    int64_t settled_time; /* from when managers may confirm it */
} ClockWatch;

/* The command that moves the time. No client can call it. */
extern const Method clock_step_method;

/* Holds the clock to the engine's time, as just loaded or as the group's journal has given it. */
void clock_watch_resume(struct Daemon *daemon);

/* Call each second. */
void clock_watch_review(struct Daemon *daemon);

/* Returns whether there is a step, and if so says what to do about it. */
bool clock_watch_warns(const struct Daemon *daemon, Error *warning);

/* Believes a step forward. Opens a batch. */
bool clock_watch_confirm(struct Daemon *daemon, Error *error);

/* Call before a write. Events that the engine would refuse only because the daemon's time lags
 * either confirm the step, or fail the whole call, so that the manager sends them again. */
bool clock_watch_admit(const Call *call);
