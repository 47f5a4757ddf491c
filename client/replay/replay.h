/* Runs a workload through a scheduler in simulated time.
 *
 * At each second that has events it applies the ends, then the submissions in file order, then
 * makes one plan and starts what that offers. With awards, the end of a month is such a second too,
 * and begins with the month's closing. */
#pragma once

#include "client/replay/scheduler.h"

/* Called now and then with the number of jobs that have started. */
typedef void ReplayProgress(size_t started_count, size_t job_count);

/* Sets the start time of every job. `months` is NULL without awards, and `progress` may be NULL. */
bool replay_run(Trace *trace, Scheduler *scheduler, Months *months, ReplayProgress *progress,
                Error *error);
