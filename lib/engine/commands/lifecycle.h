/* The steps in the life of a job, with the charges and returns that go with them.
 *
 * These functions cannot fail: the caller has decided which step is due, and has checked it. `time`
 * is when the step happened, and decides how long the job ran. Fairshare values always move now. */
#pragma once

#include "lib/engine/model/site.h"

/* Makes a job live, and takes it over. No value changes. */
void lifecycle_admit(Site *site, Job *job);

/* Starts the job as it is, at the present weights. It gets a copy of the placement, which is NULL
 * if the job needs none. */
void lifecycle_start(Site *site, Job *job, int64_t time, const Placement *placement);

/* Starts the job with the start time, width, stated billing and assumptions of `described`, and
 * with a copy of its placement. A start lifts a hold and a manager's wait. */
void lifecycle_start_run(Site *site, Job *job, const Run *described);

/* Corrects those same fields of the open run, but not its placement. Returns whether its start or
 * its width changed. */
bool lifecycle_correct_start(Site *site, Job *job, const Run *described);

/* Gives the open run another placement, and takes that over. The width stays. */
void lifecycle_move(Site *site, Job *job, Placement *placement);

/* As run_pause, for the open run. */
bool lifecycle_pause(Site *site, Job *job, bool suspends, int64_t time, bool is_dated);

void lifecycle_set_held(Site *site, Job *job, bool held, int64_t time);

/* Settles the current run, if there is one. With OUTCOME_REQUEUED the job then waits again; any
 * other outcome ends it. */
void lifecycle_end(Site *site, Job *job, Outcome outcome, int64_t time);

/* Makes the job, live or ended, wait for a later run. A run that is still open is lost. */
void lifecycle_skip_to_run(Site *site, Job *job, int64_t run_number, int64_t time);

/* Ends a job that is pending or has ended already. `run_number` becomes its current run. */
void lifecycle_end_without_run(Site *site, Job *job, int64_t run_number, Outcome outcome,
                               int64_t time);

/* Gives a pending or ended job the state in which this settled run left it. An ended job stays
 * ended. */
void lifecycle_take_outcome(Site *site, Job *job, const Run *run);

/* Gives a job everything of `edited` that an edit can set. */
void lifecycle_change(Site *site, Job *job, const Job *edited, int64_t time);
