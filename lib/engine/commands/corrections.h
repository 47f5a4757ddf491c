/* The steps that correct a job id's history, for events and imports alike.
 *
 * same_run.h decides which known run a report is about. These functions then make the correction,
 * both in the history and in the engine, and keep two runs from overlapping. The history must have
 * been opened with job_history_open. */
#pragma once

#include "lib/engine/model/site.h"

/* For a command that is about to correct the history: makes the site's change set the owner of the
 * ended jobs and of the runs. A second call does nothing. */
void job_history_open(JobHistory *history, Site *site);

/* Ends a live job or its run, as lifecycle_end does. Returns the settled run, or NULL. */
Run *job_history_end(JobHistory *history, Job *job, Outcome outcome, int64_t time);

/* Calls lifecycle_skip_to_run, and adds the run that this loses to the history. */
void job_history_skip_to_run(JobHistory *history, Job *job, int64_t run_number, int64_t time);

/* Notes that the job's end belongs to run `run_number`, whose start has not been reported. */
void job_history_await_start(JobHistory *history, Job *job, int64_t run_number);

/* Records `id` as a second id of the job, unless it is empty or the job's own. It is borrowed. */
void job_history_note_id(JobHistory *history, const Job *job, const char *id);

/* Settles a new run, and takes it over. */
void job_history_enter(JobHistory *history, Run *run);

/* Replaces `*run` with `draft`, an edited copy that this function takes over, and points `*run` to
 * the result. Returns whether the bill changed. If it did not, only the run's description is stored
 * again. */
bool job_history_revise(JobHistory *history, Run **run, Run *draft);

/* Stops counting a run that has become part of another. */
void job_history_merge_away(JobHistory *history, Run *run);

/* Cuts the earlier runs short where they reach past the start of `run`. */
void job_history_cut_before(JobHistory *history, const Run *run);

/* Corrects the time zone of `run`, and of the id's other runs that were imported with it. */
void job_history_shift(JobHistory *history, const Run *run, int64_t seconds);

/* Gives `run` that number of the job. If an imported run has the number, it gets another. `run` may
 * be an imported run of another job, or NULL just to free the number. Call this before revising
 * either run. */
void job_history_claim_number(JobHistory *history, Job *job, int64_t number, Run *run);

/* Frees that number of the job for an earlier run, by moving the runs from that number on up by
 * one. Returns false, and changes nothing, if an event has given the number of one of them. */
bool job_history_insert_number(JobHistory *history, Job *job, int64_t number);

/* Gives a job that is not running the state in which its last run left it, unless something later
 * is known of the job. */
void job_history_update_job(JobHistory *history, Job *job);

/* Drops a job that was only imported and has no runs left. Returns whether it did. */
bool job_history_drop_if_empty(JobHistory *history, Job *job);
