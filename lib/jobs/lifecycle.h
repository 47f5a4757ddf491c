/* The steps in the life of a job, with their charges and returns.
 *
 * These cannot fail: events.h decides which step is due and checks it first. Values move now;
 * `time` is when the step happened, and decides the time run. */
#pragma once

#include "lib/jobs/job.h"

/* Makes a job live. The engine takes it over. Changes no value. */
void lifecycle_admit(struct Engine *engine, Job *job);

/* The same for many jobs, and faster. Frees the list. */
void lifecycle_admit_all(struct Engine *engine, JobList *jobs);

void lifecycle_start(struct Engine *engine, Job *job, int64_t time);
void lifecycle_start_billed(struct Engine *engine, Job *job, int64_t time, StatedBilling stated);
void lifecycle_suspend(struct Engine *engine, Job *job, int64_t time);
void lifecycle_resume(struct Engine *engine, Job *job, int64_t time);
void lifecycle_set_held(struct Engine *engine, Job *job, bool held, int64_t time);
void lifecycle_set_expedited(struct Engine *engine, Job *job, bool expedited);

/* Settles the current run, if there is one. With OUTCOME_REQUEUED the job then waits again; any
 * other outcome ends it. */
void lifecycle_end(struct Engine *engine, Job *job, Outcome outcome, int64_t time);

/* Makes the job, live or ended, wait for a later run. A run that is still open is lost. */
void lifecycle_skip_to_run(struct Engine *engine, Job *job, int64_t run_number, int64_t time);

/* Ends a live job as lost because another took its id at `time`. */
void lifecycle_displace(struct Engine *engine, Job *job, int64_t time);

/* Records a suspension or a resumption of a lost job's run, for its true end to count with. Returns
 * whether that was news. */
bool lifecycle_pause_lost(struct Engine *engine, Job *job, bool suspends, int64_t time);

/* Gives a lost job its true end, and corrects the usage and values. The job stays ended. */
void lifecycle_correct(struct Engine *engine, Job *job, Outcome outcome, int64_t time);

/* Gives a live job everything of `edited` that an edit can set. */
void lifecycle_change(struct Engine *engine, Job *job, const Job *edited, int64_t time);
