#include "tests/unit/support/history.h"

static Job *copy_job(const Job *job, RequirementsTable *requirements)
{
    Job *copy = job_create(job->id);
    memcpy(copy, job, offsetof(Job, id));
    copy->value = value_curve_copy(job->value);
    copy->duration = distribution_copy(job->duration);
    copy->requirements = requirements_share(requirements, requirements_or_none(job->requirements));
    copy->manager_wait = NULL;
    copy->unsaved = false;
    copy->retired = false;
    copy->run = NULL;
    return copy;
}

static Run *copy_run(const Run *run, Job *job)
{
    Run *copy = run_copy(run);
    copy->job = job;
    return copy;
}

/* Returns the last run of the record that was there, for the caller to free. */
static Run *forget(JobList *history, const Job *job)
{
    Run *run = NULL;
    for (size_t i = history->count; job->retired && i > 0; i--) {
        Job *old = history->items[i - 1];
        if (old->serial == job->serial) {
            run = old->run;
            old->run = NULL;
            job_free(old);
            ARRAY_REMOVE(*history, i - 1);
            break;
        }
    }
    return run;
}

static const Run *find_last_run(const Changes *changes, const Job *job, const Run *before)
{
    const Run *last = before;
    for (size_t i = 0; i < changes->settlements.count; i++) {
        const Run *run = changes->settlements.items[i].run;
        if (run->job == job && (last == NULL || run->number >= last->number)) {
            last = run;
        }
    }
    return last;
}

static void record_job(JobList *history, RequirementsTable *requirements, const Changes *changes,
                       const Job *job)
{
    Run *before = forget(history, job);
    if (job_has_ended(job)) {
        const Run *last = find_last_run(changes, job, before);
        Job *copy = copy_job(job, requirements);
        copy->run = last != NULL ? copy_run(last, copy) : NULL;
        ARRAY_PUSH(*history, copy);
    }
    run_free(before);
}

void history_record(JobList *history, RequirementsTable *requirements, const Changes *changes)
{
    for (size_t i = 0; i < changes->retired_jobs.count; i++) {
        record_job(history, requirements, changes, changes->retired_jobs.items[i]);
    }
}

JobHistory history_look_up(const JobList *history, RequirementsTable *requirements,
                           const JobEvent *event)
{
    JobHistory found = {0};
    Job *live = job_find(event->cluster, event->id);
    if (live != NULL) {
        ARRAY_PUSH(found.jobs, live);
    }
    for (size_t i = 0; i < history->count; i++) {
        const Job *job = history->items[i];
        if (job->cluster == event->cluster && strcmp(job->id, event->id) == 0) {
            Job *copy = copy_job(job, requirements);
            ARRAY_PUSH(found.jobs, copy);
            if (job->run != NULL) {
                ARRAY_PUSH(found.runs, copy_run(job->run, copy));
            }
        }
    }
    return found;
}

void history_free(JobList *history)
{
    for (size_t i = 0; i < history->count; i++) {
        job_free(history->items[i]);
    }
    ARRAY_FREE(*history);
}
