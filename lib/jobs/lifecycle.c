#include "lib/jobs/lifecycle.h"

#include "lib/engine.h"
#include "lib/jobs/placement.h"
#include "lib/ledger/posting.h"
#include "lib/tree/decayed_usage.h"

static void place_and_note(Engine *engine, Job *job)
{
    placement_place(engine, job);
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
    placement_place(engine, job);
}

void lifecycle_admit_all(Engine *engine, JobList *jobs)
{
    for (size_t i = 0; i < jobs->count; i++) {
        Job *job = jobs->items[i];
        job_table_add(&job->cluster->jobs, job);
    }
    placement_restore(engine, jobs);
}

void lifecycle_start(Engine *engine, Job *job, int64_t time)
{
    lifecycle_start_billed(engine, job, time, (StatedBilling){0});
}

void lifecycle_start_billed(Engine *engine, Job *job, int64_t time, StatedBilling stated)
{
    placement_withdraw(engine, job);
    bank_wait(engine, job, time);
    job->state = JOB_RUNNING;
    job->held = false;
    job->run = memory_new(1, sizeof(Run));
    *job->run = (Run){
        .job = job,
        .number = job->run_number,
        .start_time = time,
        .width = billing_width(
            &job->partition->spec.weights, stated.rate.given ? stated.rate : job_billing_rate(job),
            job_class_factor(&job->job_class->spec, stated.factor), &job->shape.size),
        .lineage = lineage_of(job->membership, job->partition->domain),
    };
    lineage_charge(engine, &job->run->lineage, job_running_charge(job), 0);
    place_and_note(engine, job);
}

void lifecycle_suspend(Engine *engine, Job *job, int64_t time)
{
    placement_withdraw(engine, job);
    run_suspend(job->run, time);
    job->state = JOB_SUSPENDED;
    place_and_note(engine, job);
}

void lifecycle_resume(Engine *engine, Job *job, int64_t time)
{
    placement_withdraw(engine, job);
    run_resume(job->run, time);
    job->state = JOB_RUNNING;
    place_and_note(engine, job);
}

void lifecycle_set_held(Engine *engine, Job *job, bool held, int64_t time)
{
    placement_withdraw(engine, job);
    bank_wait(engine, job, time);
    job->held = held;
    place_and_note(engine, job);
}

void lifecycle_set_expedited(Engine *engine, Job *job, bool expedited)
{
    placement_withdraw(engine, job);
    job->expedited = expedited;
    place_and_note(engine, job);
}

/* Returns the run's number among the recent ones. */
static int64_t learn_from(const Job *job)
{
    const Run *run = job->run;
    RecentRun recent = {
        .shape = job->shape,
        .duration = job->work_done + run_seconds(run, run->end_time),
        .submit_time = job->submit_time,
        .partition = job->partition,
        .job_class = job->job_class,
    };
    return recent_runs_add(&run->lineage.accounts[0]->recent_runs, recent);
}

/* Hands the run over to the changes. `paid` is the seconds for which the values were charged. */
static void settle_run(Engine *engine, Job *job, Outcome outcome, int64_t time, int64_t paid)
{
    Run *run = job->run;
    Settlement settlement = {
        .run = run,
        .partition = job->partition,
        .job_class = job->job_class,
        .shape = job->shape,
        .corrects = run->outcome == OUTCOME_LOST,
        .corrected_end_time = run->end_time,
    };
    int64_t counted = settlement.corrects ? run_usage(run, run->end_time) : 0;
    if (settlement.corrects) {
        posting_recall(run);
        decayed_usage_add_run(run, run->end_time, -counted);
    }
    run->outcome = outcome;
    run->end_time = amount_max(time, run->start_time);
    int64_t charge = run_usage(run, time) - width_usage(run->width, paid);
    lineage_charge(engine, &run->lineage, charge, run_usage(run, time) - counted);
    decayed_usage_add_run(run, run->end_time, run_usage(run, time));
    posting_settle(engine, run);
    if (outcome == OUTCOME_FINISHED) {
        settlement.recent_number = amount_given(learn_from(job));
    }
    ARRAY_PUSH(engine->changes.settlements, settlement);
    job->run = NULL;
}

static void withdraw_and_settle(Engine *engine, Job *job, Outcome outcome, int64_t time)
{
    placement_withdraw(engine, job);
    bank_wait(engine, job, time);
    if (job->run != NULL) {
        settle_run(engine, job, outcome, time, job->shape.time_limit);
    }
}

static void make_pending(Job *job, int64_t run_number, int64_t time)
{
    job->state = JOB_PENDING;
    job->run_number = run_number;
    job->waiting_since = time;
    job->end_time = 0;
}

static void mark_ended(Engine *engine, Job *job, Outcome outcome, int64_t time)
{
    static const JobState states[] = {
        [OUTCOME_FINISHED] = JOB_FINISHED,
        [OUTCOME_CANCELLED] = JOB_CANCELLED,
        [OUTCOME_REQUEUED] = JOB_REQUEUED,
        [OUTCOME_LOST] = JOB_LOST,
    };
    job->state = states[outcome];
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

/* Word of a successor may come weeks later, so a run is not billed past its limit for that. */
static int64_t presumed_end(const Job *job, int64_t time)
{
    if (job->state != JOB_RUNNING) {
        return time;
    }
    return amount_min(time, run_time_of_limit(job->run, job->shape.time_limit));
}

void lifecycle_skip_to_run(Engine *engine, Job *job, int64_t run_number, int64_t time)
{
    if (job_has_ended(job)) {
        run_free(job->run);
        job->run = NULL;
        job_table_add(&job->cluster->jobs, job);
    } else {
        withdraw_and_settle(engine, job, OUTCOME_LOST, presumed_end(job, time));
    }
    make_pending(job, run_number, time);
    place_and_note(engine, job);
}

void lifecycle_displace(Engine *engine, Job *job, int64_t time)
{
    lifecycle_end(engine, job, OUTCOME_LOST, presumed_end(job, time));
}

/* The time up to the presumed end has been settled, so nothing may be dated before that. */
bool lifecycle_pause_lost(Engine *engine, Job *job, bool suspends, int64_t time)
{
    Run *run = job->run;
    if (suspends == run_is_suspended(run) || time < run_last_change(run)) {
        return false;
    }
    (suspends ? run_suspend : run_resume)(run, amount_max(time, run->end_time));
    changes_note_job(&engine->changes, job);
    return true;
}

void lifecycle_correct(Engine *engine, Job *job, Outcome outcome, int64_t time)
{
    time = end_time_of(job, time);
    if (job->run != NULL) {
        /* Time that has been given back cannot be taken off again. */
        time = job->run->is_refunded ? amount_max(time, job->run->end_time) : time;
        settle_run(engine, job, outcome, time, run_seconds(job->run, job->run->end_time));
    }
    if (outcome == OUTCOME_REQUEUED) {
        job->run_number++;
    }
    mark_ended(engine, job, outcome, time);
}

void lifecycle_change(Engine *engine, Job *job, const Job *edited, int64_t time)
{
    placement_withdraw(engine, job);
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
    place_and_note(engine, job);
}
