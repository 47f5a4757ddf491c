#include "lib/engine/commands/lifecycle.h"

#include "lib/engine/commands/job_edit.h"
#include "lib/engine/commands/settlement.h"
#include "lib/engine/fairshare/account.h"
#include "lib/engine/queue/live_jobs.h"

static void insert_and_note(Site *site, Job *job)
{
    live_jobs_insert(site, job);
    changes_note_job(&site->changes, job);
}

/* Adds the wait so far to job->waited. Call it before changing anything that the wait depends
 * on. */
static void save_wait(const Site *site, Job *job, int64_t time)
{
    if (job->state == JOB_PENDING) {
        time = amount_max(amount_min(time, site->now), job->waiting_since);
        job->waited = job_waited(job, time);
        job->waiting_since = time;
    }
}

void lifecycle_admit(Site *site, Job *job)
{
    job_table_add(&job->cluster->jobs, job);
    live_jobs_insert(site, job);
}

void lifecycle_start(Site *site, Job *job, int64_t time, const Placement *placement)
{
    Run described = {.start_time = time,
                     .width = job_width_on(job, placement),
                     .placement = (Placement *)placement};
    lifecycle_start_run(site, job, &described);
}

static void lift_manager_wait(Job *job)
{
    free(job->manager_wait);
    job->manager_wait = NULL;
}

static void take_start(Run *run, const Run *described)
{
    run->start_time = described->start_time;
    run->width = described->width;
    run->stated = described->stated;
    run->assumed = described->assumed;
}

void lifecycle_start_run(Site *site, Job *job, const Run *described)
{
    live_jobs_remove(site, job);
    save_wait(site, job, described->start_time);
    job->held = false;
    lift_manager_wait(job);
    job->run = memory_new(1, sizeof(Run));
    job->run->job = job;
    job->run->number = job->run_number;
    job->run->lineage = lineage_of(job->membership, job->partition->domain);
    job->run->is_backfilled = described->is_backfilled;
    job->run->placement = placement_copy(described->placement);
    take_start(job->run, described);
    run_copy_pauses(job->run, described);
    job->state = run_is_suspended(job->run) ? JOB_SUSPENDED : JOB_RUNNING;
    lineage_charge(site, &job->run->lineage, job_running_charge(job), 0);
    insert_and_note(site, job);
}

bool lifecycle_correct_start(Site *site, Job *job, const Run *described)
{
    Run *run = job->run;
    bool moves = run->start_time != described->start_time ||
                 run->width.millionths != described->width.millionths;
    if (!moves && run->assumed == described->assumed &&
        amount_or(run->stated.rate, -1) == amount_or(described->stated.rate, -1)) {
        return false;
    }
    live_jobs_remove(site, job);
    int64_t paid = job_running_charge(job);
    take_start(run, described);
    lineage_charge(site, &run->lineage, job_running_charge(job) - paid, 0);
    insert_and_note(site, job);
    return moves;
}

void lifecycle_move(Site *site, Job *job, Placement *placement)
{
    live_jobs_remove(site, job);
    placement_free(job->run->placement);
    job->run->placement = placement;
    insert_and_note(site, job);
}

bool lifecycle_pause(Site *site, Job *job, bool suspends, int64_t time, bool is_dated)
{
    live_jobs_remove(site, job);
    bool is_new = run_pause(job->run, suspends, time, is_dated);
    job->state = run_is_suspended(job->run) ? JOB_SUSPENDED : JOB_RUNNING;
    live_jobs_insert(site, job);
    if (is_new) {
        changes_note_job(&site->changes, job);
    }
    return is_new;
}

void lifecycle_set_held(Site *site, Job *job, bool held, int64_t time)
{
    live_jobs_remove(site, job);
    save_wait(site, job, time);
    job->held = held;
    insert_and_note(site, job);
}

static void remove_and_settle(Site *site, Job *job, Outcome outcome, int64_t time)
{
    live_jobs_remove(site, job);
    save_wait(site, job, time);
    Run *run = job->run;
    if (run != NULL) {
        run->outcome = outcome;
        run->end_time = amount_max(time, run->start_time);
        run_describe_as_job(run);
        settlement_close(site, run, job_running_charge(job));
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

static void mark_ended(Site *site, Job *job, Outcome outcome, int64_t time)
{
    job->state = state_after(outcome);
    lift_manager_wait(job);
    job->lacks_start = false;
    job->end_is_assumed = false;
    job->end_time = time;
    changes_note_job(&site->changes, job);
    changes_retire_job(&site->changes, job);
}

void lifecycle_end(Site *site, Job *job, Outcome outcome, int64_t time)
{
    /* An end that is dated before the start of its run is moved to that start. */
    time = job->run != NULL ? amount_max(time, job->run->start_time) : time;
    remove_and_settle(site, job, outcome, time);
    if (outcome == OUTCOME_REQUEUED) {
        make_pending(job, job->run_number + 1, time);
        insert_and_note(site, job);
    } else {
        job_table_remove(&job->cluster->jobs, job);
        mark_ended(site, job, outcome, time);
    }
}

void lifecycle_skip_to_run(Site *site, Job *job, int64_t run_number, int64_t time)
{
    if (job_has_ended(job)) {
        job_table_add(&job->cluster->jobs, job);
    } else {
        remove_and_settle(site, job, OUTCOME_LOST, job_presumed_end(job, time));
    }
    make_pending(job, run_number, time);
    insert_and_note(site, job);
}

void lifecycle_end_without_run(Site *site, Job *job, int64_t run_number, Outcome outcome,
                               int64_t time)
{
    if (!job_has_ended(job)) {
        remove_and_settle(site, job, outcome, time);
        job_table_remove(&job->cluster->jobs, job);
    }
    job->run_number = run_number;
    mark_ended(site, job, outcome, time);
}

void lifecycle_take_outcome(Site *site, Job *job, const Run *run)
{
    int64_t run_number = run->number + (run->outcome == OUTCOME_REQUEUED);
    if (!job_has_ended(job) && run->outcome == OUTCOME_REQUEUED) {
        if (job->run_number != run_number) {
            lifecycle_skip_to_run(site, job, run_number, run->end_time);
        }
    } else if (job->state != state_after(run->outcome) || job->run_number != run_number ||
               job->end_time != run->end_time || job->lacks_start) {
        lifecycle_end_without_run(site, job, run_number, run->outcome, run->end_time);
    }
}

void lifecycle_change(Site *site, Job *job, const Job *edited, int64_t time)
{
    bool is_live = !job_has_ended(job);
    if (is_live) {
        live_jobs_remove(site, job);
    }
    if (edited->not_before != job->not_before ||
        (edited->manager_wait == NULL) != (job->manager_wait == NULL)) {
        save_wait(site, job, time);
    }
    if (job->run != NULL) {
        int64_t charge = width_usage(job->run->width, edited->shape.time_limit);
        lineage_charge(site, &job->run->lineage, charge - job_running_charge(job), 0);
    }
    job_edit_copy(job, edited);
    if (is_live) {
        live_jobs_insert(site, job);
    }
    changes_note_job(&site->changes, job);
}
