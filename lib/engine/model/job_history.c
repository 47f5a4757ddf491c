#include "lib/engine/model/job_history.h"

void job_history_free(JobHistory *history)
{
    for (size_t i = 0; history->site == NULL && i < history->jobs.count; i++) {
        if (job_has_ended(history->jobs.items[i])) {
            job_free(history->jobs.items[i]);
        }
    }
    for (size_t i = 0; history->site == NULL && i < history->runs.count; i++) {
        run_free(history->runs.items[i]);
    }
    ARRAY_FREE(history->jobs);
    ARRAY_FREE(history->runs);
    ARRAY_FREE(history->changes);
}

bool job_history_has_job(const JobHistory *history, int64_t serial)
{
    for (size_t i = 0; i < history->jobs.count; i++) {
        if (history->jobs.items[i]->serial == serial) {
            return true;
        }
    }
    return false;
}

static bool is_later_job(const Job *job, const Job *other)
{
    if (job_has_ended(job) != job_has_ended(other)) {
        return !job_has_ended(job);
    }
    return job->submit_time > other->submit_time;
}

Job *job_history_find_job(const JobHistory *history, const char *id, OptionalAmount submit_time)
{
    Job *latest = NULL;
    for (size_t i = 0; i < history->jobs.count; i++) {
        Job *job = history->jobs.items[i];
        if (strcmp(job->id, id) == 0 &&
            amount_or(submit_time, job->submit_time) == job->submit_time &&
            (latest == NULL || is_later_job(job, latest))) {
            latest = job;
        }
    }
    return latest;
}

Run *job_history_next_run(const JobHistory *history, size_t *position)
{
    size_t settled = history->runs.count;
    while (*position < settled + history->jobs.count) {
        size_t at = (*position)++;
        Run *run = at < settled ? history->runs.items[at] : history->jobs.items[at - settled]->run;
        if (run != NULL && run->outcome != OUTCOME_MERGED) {
            return run;
        }
    }
    return NULL;
}

Run *job_history_run(const JobHistory *history, const Job *job, int64_t number)
{
    for (size_t i = 0; i < history->runs.count; i++) {
        Run *run = history->runs.items[i];
        if (run->job == job && run->number == number) {
            return run;
        }
    }
    return NULL;
}

Run *job_history_last_run(const JobHistory *history, const Job *job)
{
    Run *last = NULL;
    for (size_t i = 0; i < history->runs.count; i++) {
        Run *run = history->runs.items[i];
        if (run->job == job && run->outcome != OUTCOME_MERGED &&
            (last == NULL || run_precedes(last, run))) {
            last = run;
        }
    }
    return last;
}

int64_t job_history_free_number(const JobHistory *history, const Job *job, int64_t least)
{
    least = amount_max(least, history->least_number);
    while (job_history_run(history, job, least) != NULL ||
           (job->run != NULL && job->run->number == least)) {
        least++;
    }
    return least;
}

bool run_precedes(const Run *a, const Run *b)
{
    unsigned assumed = a->assumed | b->assumed;
    bool are_numbered = a->job == b->job && (assumed & ASSUMED_NUMBER_BY_IMPORT) == 0;
    /* Start times that events stated are more reliable than run numbers that were guessed. */
    bool go_by_time = (assumed & ASSUMED_NO_EARLIER_RUN) != 0 && (assumed & ASSUMED_START) == 0 &&
                      a->start_time != b->start_time;
    if (are_numbered && !go_by_time) {
        return a->number < b->number;
    }
    if (a->start_time != b->start_time) {
        return a->start_time < b->start_time;
    }
    return !run_is_open(a) && (run_is_open(b) || a->end_time < b->end_time);
}

int64_t job_history_next_start(const JobHistory *history, const Run *run)
{
    int64_t start_time = TIME_NEVER;
    HISTORY_RUN_FOREACH(other, history) {
        if (!run_is_revision_of(other, run) && run_precedes(run, other)) {
            start_time = amount_min(start_time, other->start_time);
        }
    }
    return start_time;
}
