/* The steps in the life of a job, with their charges and returns.
 *
 * These cannot fail: events.h decides which step is due and checks it first. Values move now;
 * `time` is when the step happened, and decides the time run. */
#pragma once

#include "lib/engine/model/job.h"

/* Makes a job live. The engine takes it over. Changes no value. */
void lifecycle_admit(struct Engine *engine, Job *job);

/* The same for many jobs, and faster. Frees the list. */
void lifecycle_admit_all(struct Engine *engine, JobList *jobs);

/* Starts the job as it is, at the present weights. */
void lifecycle_start(struct Engine *engine, Job *job, int64_t time);

/* Starts it with the start time, width, stated billing and assumptions of `described`. */
void lifecycle_start_run(struct Engine *engine, Job *job, const Run *described);

/* Corrects the open run in the same things. Returns whether its start or its width changed. */
bool lifecycle_restate_start(struct Engine *engine, Job *job, const Run *described);

/* As run_pause, for the open run. */
bool lifecycle_pause(struct Engine *engine, Job *job, bool suspends, int64_t time, bool is_dated);

void lifecycle_set_held(struct Engine *engine, Job *job, bool held, int64_t time);
void lifecycle_set_expedited(struct Engine *engine, Job *job, bool expedited);

/* Settles the current run, if there is one. With OUTCOME_REQUEUED the job then waits again; any
 * other outcome ends it. */
void lifecycle_end(struct Engine *engine, Job *job, Outcome outcome, int64_t time);

/* Makes the job, live or ended, wait for a later run. A run that is still open is lost. */
void lifecycle_skip_to_run(struct Engine *engine, Job *job, int64_t run_number, int64_t time);

/* Ends a job that is pending, or has ended already, as of that run. */
void lifecycle_end_without_run(struct Engine *engine, Job *job, int64_t run_number, Outcome outcome,
                               int64_t time);

/* Puts such a job in the state that this settled run has left it in. An ended job stays ended. */
void lifecycle_follow_run(struct Engine *engine, Job *job, const Run *run);

/* Gives a job everything of `edited` that an edit can set. */
void lifecycle_change(struct Engine *engine, Job *job, const Job *edited, int64_t time);
