/* Runs a workload through a scheduler in simulated time.
 *
 * At each second that has events it applies the ends, then the submissions in file order, then
 * makes one plan and starts what that offers. With awards, the end of a month is such a second too,
 * and begins with the month's closing.
 *
 * In a history, a not-before time and the opening of the window are such seconds as well. Before
 * the opening there are no plans, and jobs start when they really did. */
#pragma once

#include "client/simulator/scheduler.h"

/* Called now and then with the number of jobs that have started. */
typedef void ReplayProgress(size_t started_count, size_t job_count);

/* Sets the start time of every job. `months` is NULL without awards, and `progress` may be NULL. */
bool replay_run(Trace *trace, Scheduler *scheduler, Months *months, ReplayProgress *progress,
                Error *error);

typedef Scheduler *SchedulerFactory(ReplaySite site, Error *error);

/* The same on a new scheduler for `site`, whose `trace` and `months` are set here. `months` is
 * empty, and gets the closings if the site has awards; the caller frees it. */
bool replay_site(ReplaySite site, Trace *trace, Months *months, SchedulerFactory *create,
                 ReplayProgress *progress, Error *error);
