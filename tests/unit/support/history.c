#include "tests/unit/support/history.h"

static Run *copy_run(const Run *run, Job *job)
{
    Run *copy = memory_new(1, sizeof(*copy));
    *copy = (Run){
        .job = job,
        .number = run->number,
        .start_time = run->start_time,
        .width = run->width,
        .lineage = {memory_new(run->lineage.count, sizeof(Account *)), run->lineage.count},
        .outcome = run->outcome,
        .end_time = run->end_time,
        .is_refunded = run->is_refunded,
    };
    memcpy(copy->lineage.accounts, run->lineage.accounts, run->lineage.count * sizeof(Account *));
    for (size_t i = 0; i < run->suspensions.count; i++) {
        ARRAY_PUSH(copy->suspensions, run->suspensions.items[i]);
    }
    return copy;
}

static Job *copy_job(const Job *job, const Run *run)
{
    Job *copy = job_create(job->id);
    memcpy(copy, job, offsetof(Job, id));
    copy->value = value_curve_copy(job->value);
    copy->duration = distribution_copy(job->duration);
    copy->unsaved = false;
    copy->retired = false;
    copy->run = run != NULL ? copy_run(run, copy) : NULL;
    return copy;
}

static const Run *find_last_run(const Changes *changes, const Job *job)
{
    for (size_t i = 0; i < changes->settlements.count; i++) {
        const Run *run = changes->settlements.items[i].run;
        if (run->job == job && run->number == job->run_number) {
            return run;
        }
    }
    return job->run;
}

void history_record(JobList *history, const Changes *changes)
{
    for (size_t i = 0; i < changes->jobs.count; i++) {
        const Job *job = changes->jobs.items[i];
        if (job_has_ended(job)) {
            ARRAY_PUSH(*history, copy_job(job, find_last_run(changes, job)));
        }
    }
}

static bool is_named(const Job *job, const JobEvent *event)
{
    return job->cluster == event->cluster && strcmp(job->id, event->id) == 0 &&
           amount_or(event->submit_time, job->submit_time) == job->submit_time;
}

Job *history_look_up(const JobList *history, const JobEvent *event)
{
    const Job *latest = NULL;
    for (size_t i = 0; i < history->count; i++) {
        const Job *job = history->items[i];
        if (is_named(job, event) && (latest == NULL || job->serial >= latest->serial)) {
            latest = job;
        }
    }
    return latest != NULL ? copy_job(latest, latest->run) : NULL;
}

void history_free(JobList *history)
{
    for (size_t i = 0; i < history->count; i++) {
        job_free(history->items[i]);
    }
    ARRAY_FREE(*history);
}
