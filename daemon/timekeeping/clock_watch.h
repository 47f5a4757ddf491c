/* Deals with a step of the system's clock that is not believed (base/clock.h): tells of it, refuses
 * what it would make wrong, and moves the daemon's time on once it is believed.
 *
 * An administrator can confirm any step forward. One of up to three weeks is also believed once the
 * clock has held it for a quarter of an hour. The doubt is stored, and so outlasts a restart. */
#pragma once

#include "daemon/rpc/methods.h"

enum {
    CLOCK_ROUNDING = 1 /* the seconds by which a step that has passed may leave the daemon ahead */
};

/* Empty when zeroed. */
typedef struct {
    int64_t held_since; /* the daemon's time from which the step has had its present size */
    Error warning;      /* what to do about the step; its code is ERROR_NONE if there is none */
} ClockWatch;

/* The command that moves the time. No client can call it. */
extern const Method clock_step_method;

/* Holds the clock to the engine's time, as just loaded or as the group's journal has given it. */
void clock_watch_resume(struct Daemon *daemon);

/* Brings the warning and the store's doubt up to date. Call before the engine's time moves on. */
void clock_watch_look(struct Daemon *daemon);

/* Call each second. May open a batch. */
void clock_watch_review(struct Daemon *daemon);

/* Believes a step forward. Opens a batch. */
bool clock_watch_confirm(struct Daemon *daemon, Error *error);

/* Call after a look, before a write. Refuses one that needs the true date while that is in doubt.
 */
bool clock_watch_admit(const Call *call);
