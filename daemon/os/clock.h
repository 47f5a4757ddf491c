/* The daemon's clocks. The engine reads none: it is told the time. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#include "lib/common/monotonic.h"

/* How far the system's clock may be from the reference, and still be believed. */
enum {
    CLOCK_AHEAD_MAX = 5 * 60,
    CLOCK_BEHIND_MAX = 60 * 60,
};

/* The system's clock, or a manual one. Either may step back.
 *
 * The system's clock is believed only while it is near the reference. The reference is a time that
 * was believed, plus how long the host has run since then. Otherwise the reference is the time. */
typedef struct {
    bool is_manual;
    int64_t manual_time;
    bool has_reference;
    int64_t boot_time_ms; /* when the host booted, according to the reference */
} Clock;

typedef struct {
    int64_t time;
    int64_t step; /* how far the system's clock is ahead of that, if it is not believed; else 0 */
} ClockReading;

/* A step that is not believed. There is none when this is zeroed. */
typedef struct {
    int64_t step;
    int64_t since; /* the first second that the daemon counted without the system's clock */
} ClockDoubt;

ClockReading clock_read(const Clock *clock);

/* The time to which the engine would advance now. It never goes back. */
int64_t clock_time(const Clock *clock, int64_t engine_time);

/* The later of clock_time and the system's clock, believed or not. Tokens expire by this time. */
int64_t clock_latest_time(const Clock *clock, int64_t engine_time);

/* Sets the reference: it is `time` now. */
void clock_count_from(Clock *clock, int64_t time);

static inline int64_t clock_read_ms(clockid_t which)
{
    struct timespec now;
    clock_gettime(which, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Unlike the monotonic clock, this runs on while the host sleeps, as other hosts' clocks do. */
static inline int64_t clock_uptime_ms(void)
{
    return clock_read_ms(CLOCK_BOOTTIME);
}

static inline int64_t clock_now(const Clock *clock)
{
    return clock_read(clock).time;
}

/* Makes the event fire in `ms`. If it is pending, this replaces its earlier timeout. */
static inline void timer_start(struct event *timer, int64_t ms)
{
    event_add(timer, &(struct timeval){.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000});
}
