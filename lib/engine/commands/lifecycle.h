/* The steps in the life of a job, with their charges and returns.
 *
 * These cannot fail: events.h decides which step is due and checks it first. Values move now;
 * `time` is when the step happened, and decides the time run. */
#pragma once

#include "lib/engine/model/site.h"

/* Makes a job live. The engine takes it over. Changes no value. */
void lifecycle_admit(Site *site, Job *job);

/* The same for many jobs, and faster. Frees the list. */
void lifecycle_admit_all(Site *site, JobList *jobs);

/* Starts the job as it is, at the present weights. */
void lifecycle_start(Site *site, Job *job, int64_t time);

/* Starts it with the start time, width, stated billing and assumptions of `described`. */
void lifecycle_start_run(Site *site, Job *job, const Run *described);

/* Corrects the open run in the same things. Returns whether its start or its width changed. */
bool lifecycle_restate_start(Site *site, Job *job, const Run *described);

/* As run_pause, for the open run. */
bool lifecycle_pause(Site *site, Job *job, bool suspends, int64_t time, bool is_dated);

void lifecycle_set_held(Site *site, Job *job, bool held, int64_t time);

/* Settles the current run, if there is one. With OUTCOME_REQUEUED the job then waits again; any
 * other outcome ends it. */
void lifecycle_end(Site *site, Job *job, Outcome outcome, int64_t time);

/* Makes the job, live or ended, wait for a later run. A run that is still open is lost. */
void lifecycle_skip_to_run(Site *site, Job *job, int64_t run_number, int64_t time);

/* Ends a job that is pending, or has ended already, as of that run. */
void lifecycle_end_without_run(Site *site, Job *job, int64_t run_number, Outcome outcome,
                               int64_t time);

/* Puts such a job in the state that this settled run has left it in. An ended job stays ended. */
void lifecycle_follow_run(Site *site, Job *job, const Run *run);

/* Gives a job everything of `edited` that an edit can set. */
void lifecycle_change(Site *site, Job *job, const Job *edited, int64_t time);
