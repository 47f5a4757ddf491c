#include "lib/engine/commands/lifecycle.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/settlement.h"
#include "lib/engine/queue/live_jobs.h"

static void place_and_note(Engine *engine, Job *job)
{
    live_jobs_insert(engine, job);
    changes_note_job(&engine->changes, job);
}

/* Banks the wait so far, before a change to what it depends on. */
static void bank_wait(const Engine *engine, Job *job, int64_t time)
{
    if (job->state == JOB_PENDING) {
        time = amount_max(amount_min(time, engine->now), job->waiting_since);
        job->waited = job_waited(job, time);
        job->waiting_since = time;
    }
}

void lifecycle_admit(Engine *engine, Job *job)
{
    job_table_add(&job->cluster->jobs, job);
    live_jobs_insert(engine, job);
}

void lifecycle_admit_all(Engine *engine, JobList *jobs)
{
    for (size_t i = 0; i < jobs->count; i++) {
        Job *job = jobs->items[i];
        job_table_add(&job->cluster->jobs, job);
    }
    live_jobs_insert_all(engine, jobs);
}

void lifecycle_start(Engine *engine, Job *job, int64_t time)
{
    lifecycle_start_run(engine, job, &(Run){.start_time = time, .width = job_width(job)});
}

static void take_start(Run *run, const Run *described)
{
    run->start_time = described->start_time;
    run->width = described->width;
    run->stated = described->stated;
    run->assumed = described->assumed;
}

void lifecycle_start_run(Engine *engine, Job *job, const Run *described)
{
    live_jobs_remove(engine, job);
    bank_wait(engine, job, described->start_time);
    job->held = false;
    job->run = memory_new(1, sizeof(Run));
    job->run->job = job;
    job->run->number = job->run_number;
    job->run->lineage = lineage_of(job->membership, job->partition->domain);
    job->run->is_backfilled = described->is_backfilled;
    take_start(job->run, described);
    run_copy_pauses(job->run, described);
    job->state = run_is_suspended(job->run) ? JOB_SUSPENDED : JOB_RUNNING;
    lineage_charge(engine, &job->run->lineage, job_running_charge(job), 0);
    place_and_note(engine, job);
}

bool lifecycle_restate_start(Engine *engine, Job *job, const Run *described)
{
    Run *run = job->run;
    bool moves = run->start_time != described->start_time ||
                 run->width.millionths != described->width.millionths;
    if (!moves && run->assumed == described->assumed &&
        amount_or(run->stated.rate, -1) == amount_or(described->stated.rate, -1)) {
        return false;
    }
    live_jobs_remove(engine, job);
    int64_t paid = job_running_charge(job);
    take_start(run, described);
    lineage_charge(engine, &run->lineage, job_running_charge(job) - paid, 0);
    place_and_note(engine, job);
    return moves;
}

bool lifecycle_pause(Engine *engine, Job *job, bool suspends, int64_t time, bool is_dated)
{
    live_jobs_remove(engine, job);
    bool is_news = run_pause(job->run, suspends, time, is_dated);
    job->state = run_is_suspended(job->run) ? JOB_SUSPENDED : JOB_RUNNING;
    live_jobs_insert(engine, job);
    if (is_news) {
        changes_note_job(&engine->changes, job);
    }
    return is_news;
}

void lifecycle_set_held(Engine *engine, Job *job, bool held, int64_t time)
{
    live_jobs_remove(engine, job);
    bank_wait(engine, job, time);
    job->held = held;
    place_and_note(engine, job);
}

void lifecycle_set_expedited(Engine *engine, Job *job, bool expedited)
{
    live_jobs_remove(engine, job);
    job->expedited = expedited;
    place_and_note(engine, job);
}

static void withdraw_and_settle(Engine *engine, Job *job, Outcome outcome, int64_t time)
{
    live_jobs_remove(engine, job);
    bank_wait(engine, job, time);
    Run *run = job->run;
    if (run != NULL) {
        run->outcome = outcome;
        run->end_time = amount_max(time, run->start_time);
        run->partition = job->partition;
        run->job_class = job->job_class;
        run->shape = job->shape;
        settlement_close(engine, run, job_running_charge(job));
        job->run = NULL;
    }
}

static void make_pending(Job *job, int64_t run_number, int64_t time)
{
    job->state = JOB_PENDING;
    job->run_number = run_number;
    job->waiting_since = time;
    job->end_time = 0;
    job->lacks_start = false;
}

static JobState state_after(Outcome outcome)
{
    static const JobState states[] = {
        [OUTCOME_FINISHED] = JOB_FINISHED,
        [OUTCOME_CANCELLED] = JOB_CANCELLED,
        [OUTCOME_REQUEUED] = JOB_REQUEUED,
        [OUTCOME_LOST] = JOB_LOST,
    };
    return states[outcome];
}

static void mark_ended(Engine *engine, Job *job, Outcome outcome, int64_t time)
{
    job->state = state_after(outcome);
    job->lacks_start = false;
    job->end_is_assumed = false;
    job->end_time = time;
    changes_note_job(&engine->changes, job);
    changes_retire_job(&engine->changes, job);
}

/* An end dated before the start of its run is moved up to that. */
static int64_t end_time_of(const Job *job, int64_t time)
{
    return job->run != NULL ? amount_max(time, job->run->start_time) : time;
}

void lifecycle_end(Engine *engine, Job *job, Outcome outcome, int64_t time)
{
    time = end_time_of(job, time);
    withdraw_and_settle(engine, job, outcome, time);
    if (outcome == OUTCOME_REQUEUED) {
        make_pending(job, job->run_number + 1, time);
        place_and_note(engine, job);
    } else {
        job_table_remove(&job->cluster->jobs, job);
        mark_ended(engine, job, outcome, time);
    }
}

void lifecycle_skip_to_run(Engine *engine, Job *job, int64_t run_number, int64_t time)
{
    if (job_has_ended(job)) {
        job_table_add(&job->cluster->jobs, job);
    } else {
        withdraw_and_settle(engine, job, OUTCOME_LOST, job_presumed_end(job, time));
    }
    make_pending(job, run_number, time);
    place_and_note(engine, job);
}

void lifecycle_end_without_run(Engine *engine, Job *job, int64_t run_number, Outcome outcome,
                               int64_t time)
{
    if (!job_has_ended(job)) {
        withdraw_and_settle(engine, job, outcome, time);
        job_table_remove(&job->cluster->jobs, job);
    }
    job->run_number = run_number;
    mark_ended(engine, job, outcome, time);
}

void lifecycle_follow_run(Engine *engine, Job *job, const Run *run)
{
    int64_t run_number = run->number + (run->outcome == OUTCOME_REQUEUED);
    if (!job_has_ended(job) && run->outcome == OUTCOME_REQUEUED) {
        if (job->run_number != run_number) {
            lifecycle_skip_to_run(engine, job, run_number, run->end_time);
        }
    } else if (job->state != state_after(run->outcome) || job->run_number != run_number ||
               job->end_time != run->end_time || job->lacks_start) {
        lifecycle_end_without_run(engine, job, run_number, run->outcome, run->end_time);
    }
}

void lifecycle_change(Engine *engine, Job *job, const Job *edited, int64_t time)
{
    bool is_live = !job_has_ended(job);
    if (is_live) {
        live_jobs_remove(engine, job);
    }
    if (edited->not_before != job->not_before) {
        bank_wait(engine, job, time);
    }
    if (job->run != NULL) {
        int64_t charge = width_usage(job->run->width, edited->shape.time_limit);
        lineage_charge(engine, &job->run->lineage, charge - job_running_charge(job), 0);
    }
    job->job_class = edited->job_class;
    job->partition = edited->partition;
    job->shape = edited->shape;
    job->has_own_limit = edited->has_own_limit;
    job->priority = edited->priority;
    job->not_before = edited->not_before;
    job->work_done = edited->work_done;
    job_set_billing_rate(job, job_billing_rate(edited));
    job_set_value(job, edited->value);
    job_set_duration(job, edited->duration);
    if (is_live) {
        live_jobs_insert(engine, job);
    }
    changes_note_job(&engine->changes, job);
}
