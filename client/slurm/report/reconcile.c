#include "client/slurm/report/reconcile.h"

#include "client/slurm/report/messages.h"
#include "client/slurm/steer/factor.h"
#include "lib/base/amount.h"

typedef struct {
    Batch *batch;
    KnownJob *known;
    const SlurmJob *job;
    Place place;
} Step;

static void *tell(const Step *step, EventKind kind, int64_t time)
{
    return batch_add(step->batch, step->known, &step->known->run, kind, time);
}

/* The bridge's own hold follows from the daemon's verdict, and must not be fed back into it. */
static bool is_blocked(const SlurmJob *job)
{
    return job->is_dependent || (job->is_held && !factor_marks_hold(job));
}

static void note_description(const Step *step)
{
    step->known->place = step->place;
    step->known->size = step->job->size;
    step->known->time_limit = step->job->time_limit;
    step->known->not_before = step->job->not_before;
}

static void submit(const Step *step, int64_t submit_time, int64_t run_number)
{
    const SlurmJob *job = step->job;
    KnownJob *known = step->known;
    Arena *arena = &step->batch->arena;
    known->run = (OpenRun){.submit_time = submit_time, .number = run_number};
    Fairshare__V1__SubmitEvent *event = tell(step, EVENT_SUBMIT, 0);
    event->project = arena_copy_text(arena, job->account);
    event->user = arena_copy_text(arena, job->user);
    event->partition = (char *)step->place.partition;
    event->job_class = (char *)step->place.job_class;
    event->size = ARENA_MESSAGE(arena, resources);
    *event->size = message_size(job->size);
    event->time_limit = job->time_limit;
    event->not_before = job->not_before;
    event->held = is_blocked(job);
    known->state = KNOWN_PENDING;
    known->is_held = event->held;
    free(known->user);
    known->user = memory_copy_text(job->user);
    note_description(step);
}

static bool is_described(const Step *step)
{
    const KnownJob *known = step->known;
    const SlurmJob *job = step->job;
    return known->place.partition == step->place.partition &&
           known->place.job_class == step->place.job_class &&
           memcmp(&known->size, &job->size, sizeof(Size)) == 0 &&
           known->time_limit == job->time_limit && known->not_before == job->not_before;
}

static Fairshare__V1__ChangeEvent *change_limit(const Step *step)
{
    Fairshare__V1__ChangeEvent *change = tell(step, EVENT_CHANGE, 0);
    change->optional_time_limit_case = FAIRSHARE__V1__CHANGE_EVENT__OPTIONAL_TIME_LIMIT_TIME_LIMIT;
    change->time_limit = step->job->time_limit;
    step->known->time_limit = step->job->time_limit;
    return change;
}

static void describe_pending(const Step *step)
{
    if (!is_described(step)) {
        Fairshare__V1__ChangeEvent *change = change_limit(step);
        change->partition = (char *)step->place.partition;
        change->job_class = (char *)step->place.job_class;
        change->size = ARENA_MESSAGE(&step->batch->arena, resources_edit);
        *change->size = message_size_edit(step->job->size);
        change->optional_not_before_case =
            FAIRSHARE__V1__CHANGE_EVENT__OPTIONAL_NOT_BEFORE_NOT_BEFORE;
        change->not_before = step->job->not_before;
        note_description(step);
    }
    if (step->known->is_held != is_blocked(step->job)) {
        step->known->is_held = !step->known->is_held;
        tell(step, step->known->is_held ? EVENT_HOLD : EVENT_RELEASE, 0);
    }
}

static EventKind event_of_end(Phase phase)
{
    if (phase == PHASE_REQUEUED) {
        return EVENT_REQUEUE;
    }
    return phase == PHASE_CANCELLED ? EVENT_CANCEL : EVENT_FINISH;
}

static void end_run(const Step *step, EventKind kind, int64_t time)
{
    KnownJob *known = step->known;
    tell(step, kind, time);
    ARRAY_PUSH(known->billed_starts, known->run.start_time);
    known->state = KNOWN_ENDED;
    if (kind == EVENT_REQUEUE) {
        known->state = KNOWN_PENDING;
        known->run = (OpenRun){known->run.submit_time, .number = known->run.number + 1};
    }
}

/* Slurm keeps only the total of a run's suspensions, so those that were missed are told as one. */
static void tell_missed_pauses(const Step *step, OpenRun *run)
{
    const SlurmJob *job = step->job;
    int64_t missed = job->paused - run->paused;
    if (missed > 0) {
        batch_add(step->batch, step->known, run, EVENT_SUSPEND, job->change_time - missed);
        batch_add(step->batch, step->known, run, EVENT_RESUME, job->change_time);
        run->paused = job->paused;
    }
}

static void follow_pauses(const Step *step)
{
    const SlurmJob *job = step->job;
    KnownJob *known = step->known;
    int64_t ran = job->change_time - job->start_time - job->paused;
    if (known->state == KNOWN_SUSPENDED) {
        int64_t ran_since = amount_max(ran - known->run.ran, 0);
        if (job->phase == PHASE_SUSPENDED && ran_since == 0) {
            return;
        }
        tell(step, EVENT_RESUME, job->change_time - ran_since);
        known->state = KNOWN_RUNNING;
        known->run.paused = job->paused;
    }
    tell_missed_pauses(step, &known->run);
    if (job->phase == PHASE_SUSPENDED) {
        tell(step, EVENT_SUSPEND, job->change_time);
        known->state = KNOWN_SUSPENDED;
        known->run.ran = ran;
    }
}

static void follow_run(const Step *step)
{
    follow_pauses(step);
    if (!phase_is_live(step->job->phase)) {
        end_run(step, event_of_end(step->job->phase), step->job->end_time);
    } else if (step->known->time_limit != step->job->time_limit || !step->known->is_named) {
        /* A sync must hear of every job, changed or not. */
        change_limit(step);
    }
}

/* Returns whether the job's run is one that was closed as lost. It is put right once it ends. */
static bool correct_lost_run(const Step *step)
{
    KnownJob *known = step->known;
    const SlurmJob *job = step->job;
    for (size_t i = 0; i < known->lost_runs.count; i++) {
        OpenRun run = known->lost_runs.items[i];
        if (run.start_time != job->start_time) {
            continue;
        }
        if (!phase_is_live(job->phase)) {
            /* It may have been lost while suspended. */
            batch_add(step->batch, known, &run, EVENT_RESUME, run.presumed_end);
            tell_missed_pauses(step, &run);
            EventKind kind = job->phase == PHASE_CANCELLED ? EVENT_CANCEL : EVENT_FINISH;
            batch_add(step->batch, known, &run, kind, job->end_time);
            ARRAY_REMOVE(known->lost_runs, i);
            ARRAY_PUSH(known->billed_starts, run.start_time);
        }
        return true;
    }
    return false;
}

static bool is_open_run(const KnownJob *known, const SlurmJob *job)
{
    return known_has_open_run(known) && known->run.start_time == job->start_time;
}

static bool is_billed(const KnownJob *known, const SlurmJob *job)
{
    for (size_t i = 0; i < known->billed_starts.count; i++) {
        if (known->billed_starts.items[i] == job->start_time) {
            return true;
        }
    }
    return false;
}

bool reconcile_misses_a_run(const KnownJob *known, const SlurmJob *job)
{
    if (known_has_open_run(known)) {
        return !is_open_run(known, job);
    }
    return job->restarts != known->restarts;
}

/* As against another job that was given the same id. */
static bool is_same_job(const KnownJob *known, const SlurmJob *job)
{
    if (known->state == KNOWN_ABSENT || strcmp(known->user, job->user) != 0) {
        return false;
    }
    if (job->submit_time == known->run.submit_time || job->restarts > 0 || job->is_resized) {
        return true;
    }
    /* An earlier run that turns up late can be billed only to the live job. */
    return known->state == KNOWN_PENDING &&
           (known->run.number > 1 || job->submit_time < known->run.submit_time);
}

/* Leaves the known job pending, for the run that Slurm speaks of. */
static void make_pending(const Step *step)
{
    KnownJob *known = step->known;
    const SlurmJob *job = step->job;
    if (!is_same_job(known, job)) {
        submit(step, job->submit_time, 1);
        return;
    }
    if (known_has_open_run(known)) {
        end_run(step, EVENT_REQUEUE, job->is_resized ? job->start_time : job->submit_time);
    } else if (known->state == KNOWN_ENDED) {
        /* The change that follows names the next run, which brings the job back. */
        known->run = (OpenRun){known->run.submit_time, .number = known->run.number + 1};
        known->state = KNOWN_PENDING;
        known->place = (Place){0};
    }
    describe_pending(step);
}

static void follow_cancelled_wait(const Step *step)
{
    KnownJob *known = step->known;
    const SlurmJob *job = step->job;
    bool is_old_news = known->state == KNOWN_ENDED || job->submit_time < known->run.submit_time;
    if (is_old_news || job->phase == PHASE_REQUEUED) {
        return;
    }
    make_pending(step);
    tell(step, EVENT_CANCEL, job->end_time);
    known->state = KNOWN_ENDED;
}

void reconcile(Batch *batch, KnownJob *known, const SlurmJob *job, Place place)
{
    Step step = {batch, known, job, place};
    if (job->phase == PHASE_PENDING) {
        make_pending(&step);
    } else if (job->start_time == 0) {
        follow_cancelled_wait(&step);
    } else if (is_open_run(known, job)) {
        follow_run(&step);
    } else if (!is_billed(known, job) && !correct_lost_run(&step)) {
        make_pending(&step);
        tell(&step, EVENT_START, job->start_time);
        known->state = KNOWN_RUNNING;
        known->run.start_time = job->start_time;
        follow_run(&step);
    }
}
