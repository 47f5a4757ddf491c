/* Billing terms: the partition, class, size, resources and rate that a job is billed by, and how
 * they changed.
 *
 * A run is billed by the terms that its job had when the run started. Changes are kept with their
 * times, so the bill is the same even if a change or a start is reported late.
 *
 * A report may also state terms for the run itself. The bits of Run.assumed say which terms were
 * instead taken from the job, and only those follow its changes. */
#pragma once

#include "lib/engine/model/job_history.h"
#include "lib/engine/plan/placing.h"

typedef struct {
    Partition *partition; /* NULL if an import has yet to add the partition */
    JobClass *job_class;
    Resources size;
    StatedBilling stated;
    const ResourceList *resources; /* the named totals; borrowed, and never NULL */
    bool exclusive;
    const Placement *placement; /* the run's; borrowed, or NULL */
} BillingTerms;

/* Whether the edit names anything that a job is billed by. */
bool job_edit_affects_bill(const JobEdit *edit);

/* Adds what the edit says of named resources and whole nodes. `draft` has the edit applied. */
void job_change_take_resources(JobChange *change, const JobEdit *edit, const Job *draft);

/* A change that sets all terms to the job's present ones, dated at the job's submission. */
JobChange job_change_with_all_terms(const Job *job);

/* Records the change, and bills again the runs that started after it. Then sets the terms in
 * `edited` to what all known changes give. Returns whether a bill changed. */
bool job_changes_record(JobHistory *history, Job *job, JobChange change, Job *edited);

/* The terms of the run's job at the run's start. They have no factor, since a job has none. */
BillingTerms job_terms_for_run(const JobChanges *changes, const Run *run);

/* The terms that a settled run has. */
BillingTerms run_terms(const Run *run);

/* The width by these terms, at the present weights and factors. */
Width billing_terms_width(BillingTerms terms);

/* For placing a past run that has these terms. */
Placeable billing_terms_placeable(const BillingTerms *terms);

/* Gives the draft of a settled run other terms. The width is worked out again only if these make a
 * difference. So a later change of weights alone does not change a bill. A run that keeps its
 * placement but changes its size is spread over its nodes again. */
void run_set_terms(Run *run, BillingTerms terms);

/* As run_set_terms, with a report's rate and factor wherever the run had none of its own. */
void run_take_stated(Run *run, BillingTerms terms, StatedBilling stated);

/* As run_set_terms, but it takes only the terms that were not stated for the run itself. */
void run_take_job_terms(Run *run, BillingTerms terms);
