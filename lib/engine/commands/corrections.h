/* All that is known under one job id, and the steps that correct it.
 *
 * The engine keeps live jobs only. For a report that may concern more, the caller loads the jobs of
 * the cluster that have the id, with their settled runs. The engine then decides what the report
 * means (same_run.h), and makes its corrections here, which keeps two runs from overlapping. */
#pragma once

#include "lib/engine/model/job_history.h"

/* Ends a live job or its run, as lifecycle_end does. Returns the settled run, or NULL. */
Run *job_history_end(JobHistory *history, Job *job, Outcome outcome, int64_t time);

/* Likewise for lifecycle_skip_to_run. */
void job_history_skip_to_run(JobHistory *history, Job *job, int64_t run_number, int64_t time);

/* Notes that an ended job's end is that of this run, whose start has not been reported. */
void job_history_await_start(JobHistory *history, Job *job, int64_t run_number);

/* Records that the job has this id too, unless it is empty or the job's own. It is borrowed. */
void job_history_note_id(JobHistory *history, const Job *job, const char *id);

/* Settles a run that is new. Takes it over. */
void job_history_enter(JobHistory *history, Run *run);

/* Puts `draft`, an edited copy that is taken over, in the place of `*run`, and updates that. If the
 * bill stays the same, only what is known about the run is noted, and this returns false. */
bool job_history_revise(JobHistory *history, Run **run, Run *draft);

/* Takes out a run that has become part of another. */
void job_history_merge_away(JobHistory *history, Run *run);

/* Ends the runs before this one by its start, where they reach past that. */
void job_history_cut_before(JobHistory *history, const Run *run);

/* Corrects the time zone of `run`, and of the id's other runs that were imported with it. */
void job_history_shift(JobHistory *history, const Run *run, int64_t seconds);

/* Gives the job's run that number, and another to an imported run that has it. `run` may be NULL to
 * only make room, or an imported run of another job. Do this before revising either. */
void job_history_claim_number(JobHistory *history, Job *job, int64_t number, Run *run);

/* Frees that number of the job for an earlier run, by giving each run from it on the next. Returns
 * false, and changes nothing, if an event has given the number of one of them. */
bool job_history_insert_number(JobHistory *history, Job *job, int64_t number);

/* Brings the state of a job that is not running in line with its last run, unless something later
 * is known of the job. */
void job_history_follow_runs(JobHistory *history, Job *job);

/* Forgets a job that was only imported, once it has no runs. Returns whether it did. */
bool job_history_drop_if_empty(JobHistory *history, Job *job);
