/* What a job is billed by, and how that changed over its life.
 *
 * A run is billed by what its job was when it started. Changes are kept with their times, so that
 * this comes out the same if a change or a start is reported late. */
#pragma once

#include "lib/engine/model/job_history.h"

typedef struct {
    Partition *partition; /* NULL for one that an import has yet to add */
    JobClass *job_class;
    Resources size;
    OptionalAmount rate; /* as the resource manager states it */
} BillingTerms;

/* Whether the edit names anything that a job is billed by. */
bool job_edit_affects_bill(const JobEdit *edit);

/* The change that an edit makes. `edited` is a copy of the job that has taken it. */
JobChange job_change_of(const JobEdit *edit, const Job *edited);

/* A change that sets all the terms to those of the job, as of its submission. */
JobChange job_change_to(const Job *job);

/* Gives a copy of a job the terms of another. */
void job_take_terms(Job *draft, const Job *other);

/* Keeps the change, and bills again the runs that it should have counted for. Then sets the terms
 * in `edited` to what all known changes give. Returns whether a bill changed. */
bool job_changes_record(JobHistory *history, Job *job, JobChange change, Job *edited);

/* The time of the job's latest change, or 0. */
int64_t job_changes_last_time(const JobChanges *changes, const Job *job);

/* The terms of the run's job at the run's start. */
BillingTerms job_terms_for_run(const JobChanges *changes, const Run *run);

/* The terms that a settled run has. */
BillingTerms run_terms(const Run *run);

/* The width by these terms, at the present weights and factors. */
Width billing_terms_width(const BillingTerms *terms, OptionalAmount stated_factor);

/* Gives a draft of a settled run other terms and another stated factor. Its width changes only if
 * they make a difference, so a change of weights since its start does not by itself. */
void run_set_terms(Run *run, const BillingTerms *terms, OptionalAmount stated_factor);

/* The same with those of its job's terms that were not stated for the run itself. */
void run_take_job_terms(Run *run, const BillingTerms *terms);
