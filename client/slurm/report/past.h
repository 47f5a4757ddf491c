/* Reports from accounting the runs that the controller has forgotten. That accounting is away is no
 * failure. */
#pragma once

#include "client/slurm/report/reporter.h"

enum {
    /* Accounting is read from this much early: for jobs that waited for it, and for clocks that
     * differ. */
    OVERLAP_SECONDS = 900,
};

/* Goes on from `caught_up_to`. On reaching the present, it sets `read_time` to a moment by which
 * every run that had ended is reported. */
bool past_catch_up(Reporter *reporter, int64_t *read_time, Error *error);

/* Reports the earlier runs of the jobs in `recalls`. */
bool past_recall(Reporter *reporter, Error *error);

/* Keeps those of the runs that have ended and were just refused, among the unbilled. */
void past_keep_refused(Reporter *reporter, const SlurmJobs *runs);

/* Reports the kept runs again. */
bool past_retry(Reporter *reporter, Error *error);

/* Whether the job must wait for past_recall. Only accounting has the end of a requeued or resized
 * run, and the daemon should hear that before the rest. When the patience runs out, it gives the
 * open run up as lost, and calls for a sync to put that right. */
bool past_is_awaited(Reporter *reporter, KnownJob *known, const SlurmJob *job);
