/* Runs a trace through a scheduler in simulated time.
 *
 * Time jumps from one second that has events to the next. In each such second the replay reports
 * the jobs that end, and then those that are submitted, in file order. Then it asks for one plan,
 * and starts the jobs that the plan says can start.
 *
 * If the site has awards, the replay also stops at the end of each month, and closes the month
 * first.
 *
 * For a daemon's history, the replay also stops at each not-before time, and at the start of the
 * window (history.h). Before the window there are no plans, and jobs start when they really did. */
#pragma once

#include "client/simulator/scheduler.h"

/* Called at intervals with the number of jobs that have started. */
typedef void ReplayProgress(size_t started_count, size_t job_count);

typedef Scheduler *SchedulerFactory(ReplaySite site, Error *error);

/* Creates a scheduler for `site`, and runs the trace through it, which sets the start time of every
 * job. The site's `trace` and `months` are set here. `months` must be empty, and receives the
 * closings if the site has awards. The caller frees it. `progress` may be NULL. */
bool replay_site(ReplaySite site, Trace *trace, Months *months, SchedulerFactory *create,
                 ReplayProgress *progress, Error *error);
