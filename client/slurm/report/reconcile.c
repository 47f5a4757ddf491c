#include "client/slurm/report/reconcile.h"

#include <strings.h>

#include "client/slurm/report/messages.h"
#include "client/slurm/source/factor.h"
#include "lib/common/amount.h"

typedef struct {
    Batch *batch;
    KnownJob *known;
    const SlurmJob *job;
    Place place;
    const char *usage_factor;
} Step;

static void *tell(const Step *step, EventKind kind, int64_t time)
{
    return batch_add(step->batch, step->known, &step->known->run, kind, time);
}

/* The bridge's own hold follows from the daemon's verdict, and must not be fed back into it. */
static bool is_blocked(const SlurmJob *job)
{
    return job->phase == PHASE_PENDING &&
           (job->is_dependent || job->is_throttled || (job->is_held && !factor_marks_hold(job)));
}

static char *billing_rate(const Step *step)
{
    return arena_copy_text(&step->batch->arena, message_billing_rate(step->job).text);
}

static void note_description(const Step *step)
{
    step->known->place = step->place;
    step->known->size = step->job->size;
    step->known->billing = step->job->billing;
    step->known->time_limit = step->job->time_limit;
    step->known->not_before = step->job->not_before;
}

static void tell_submit(const Step *step, const OpenRun *run)
{
    const SlurmJob *job = step->job;
    Arena *arena = &step->batch->arena;
    Fairshare__V1__SubmitEvent *event = batch_add(step->batch, step->known, run, EVENT_SUBMIT, 0);
    event->project = arena_copy_text(arena, job->account);
    event->user = arena_copy_text(arena, job->user);
    event->partition = (char *)step->place.partition;
    event->job_class = (char *)step->place.job_class;
    event->size = ARENA_MESSAGE(arena, resources);
    *event->size = message_size(job->size);
    event->billing_rate = billing_rate(step);
    event->time_limit = job->time_limit;
    event->not_before = job->not_before;
    event->held = is_blocked(job);
}

static void submit(const Step *step, int64_t submit_time)
{
    KnownJob *known = step->known;
    known->run = (OpenRun){.submit_time = submit_time, .number = 1};
    tell_submit(step, &known->run);
    known->state = KNOWN_PENDING;
    known->is_held = is_blocked(step->job);
    known_set_owner(known, step->job->account, step->job->user);
    note_description(step);
}

static bool is_described(const Step *step)
{
    const KnownJob *known = step->known;
    const SlurmJob *job = step->job;
    return known->place.partition == step->place.partition &&
           known->place.job_class == step->place.job_class &&
           memcmp(&known->size, &job->size, sizeof(Size)) == 0 && known->billing == job->billing &&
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

static void change_size(const Step *step, Fairshare__V1__ChangeEvent *change)
{
    change->size = ARENA_MESSAGE(&step->batch->arena, resources_edit);
    *change->size = message_size_edit(step->job->size);
    change->billing_rate = billing_rate(step);
    step->known->size = step->job->size;
    step->known->billing = step->job->billing;
}

static void describe_pending(const Step *step)
{
    if (!is_described(step)) {
        Fairshare__V1__ChangeEvent *change = change_limit(step);
        change->partition = (char *)step->place.partition;
        change->job_class = (char *)step->place.job_class;
        change_size(step, change);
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

/* The run takes its billing rate from the job, so that a change can still correct it. */
static void tell_start(const Step *step, OpenRun *run)
{
    run->start_time = step->job->start_time;
    Fairshare__V1__StartEvent *start =
        batch_add(step->batch, step->known, run, EVENT_START, run->start_time);
    start->backfilled = step->job->is_backfilled;
    start->usage_factor = arena_copy_text(&step->batch->arena, step->usage_factor);
}

static EventKind event_of_end(Phase phase)
{
    if (phase == PHASE_REQUEUED) {
        return EVENT_REQUEUE;
    }
    return phase == PHASE_CANCELLED ? EVENT_CANCEL : EVENT_FINISH;
}

static void note_billed(KnownJob *known, const OpenRun *run)
{
    ARRAY_PUSH(known->billed_runs, ((BilledRun){run->start_time, run->paused}));
}

static void end_run(const Step *step, EventKind kind, int64_t time)
{
    KnownJob *known = step->known;
    tell(step, kind, time);
    note_billed(known, &known->run);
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
    if (step->known->size.cores != step->job->size.cores) {
        /* It was resized in the second in which this run began, so there is no new run. */
        change_size(step, tell(step, EVENT_CHANGE, step->job->start_time));
    }
    follow_pauses(step);
    if (!phase_is_live(step->job->phase)) {
        end_run(step, event_of_end(step->job->phase), step->job->end_time);
    } else if (step->known->time_limit != step->job->time_limit || !step->known->is_named) {
        /* A sync must hear of every job, changed or not. */
        change_limit(step);
    }
}

/* The index, or the length of the list. */
static size_t find_lost_run(const KnownJob *known, const SlurmJob *job)
{
    size_t i = 0;
    while (i < known->lost_runs.count && known->lost_runs.items[i].start_time != job->start_time) {
        i++;
    }
    return i;
}

/* A run that an import saw still going counts as lost too, and its start brings it back. Any other
 * stays lost until it ends. Loading the job anew shows which it was. */
static void repeat_start(const Step *step, OpenRun run)
{
    KnownJob *known = step->known;
    if (known->repeated_start != run.start_time) {
        known->repeated_start = run.start_time;
        tell_start(step, &run);
        known->is_loaded = false;
    }
}

static void end_lost_run(const Step *step, size_t index)
{
    KnownJob *known = step->known;
    const SlurmJob *job = step->job;
    OpenRun run = known->lost_runs.items[index];
    tell_start(step, &run);
    /* It may have been lost while suspended. */
    batch_add(step->batch, known, &run, EVENT_RESUME, run.presumed_end);
    tell_missed_pauses(step, &run);
    EventKind kind = job->phase == PHASE_CANCELLED ? EVENT_CANCEL : EVENT_FINISH;
    batch_add(step->batch, known, &run, kind, job->end_time);
    ARRAY_REMOVE(known->lost_runs, index);
    note_billed(known, &run);
}

/* Returns whether the job's run is one that was closed as lost. */
static bool correct_lost_run(const Step *step)
{
    const KnownJob *known = step->known;
    size_t index = find_lost_run(known, step->job);
    if (index == known->lost_runs.count) {
        return false;
    }
    if (phase_is_live(step->job->phase)) {
        repeat_start(step, known->lost_runs.items[index]);
    } else {
        end_lost_run(step, index);
    }
    return true;
}

static bool is_open_run(const KnownJob *known, const SlurmJob *job)
{
    return known_has_open_run(known) && known->run.start_time == job->start_time;
}

static bool is_billed(const KnownJob *known, const SlurmJob *job)
{
    for (size_t i = 0; i < known->billed_runs.count; i++) {
        if (known->billed_runs.items[i].start_time == job->start_time) {
            return true;
        }
    }
    return false;
}

bool reconcile_is_new_run(const KnownJob *known, const SlurmJob *job)
{
    return job->start_time != 0 && !is_open_run(known, job) && !is_billed(known, job);
}

bool reconcile_misses_a_run(const KnownJob *known, const SlurmJob *job)
{
    if (known_has_open_run(known)) {
        /* Slurm also moves the start of a first run, once its nodes have booted. */
        bool is_first_run =
            job->restarts == 0 && !job->is_resized && job->submit_time == known->run.submit_time;
        return !is_open_run(known, job) && !is_first_run;
    }
    return job->restarts != known->restarts ||
           (job->is_resized && job->start_time != known->resize_time);
}

/* Whether an ended run is unbilled, and the daemon has heard of what came after it. */
static bool is_late(const KnownJob *known, const SlurmJob *run)
{
    if (known->state == KNOWN_ABSENT || phase_is_live(run->phase) || is_open_run(known, run) ||
        is_billed(known, run) || find_lost_run(known, run) < known->lost_runs.count) {
        return false;
    }
    bool has_later_run = known_has_open_run(known) && known->run.start_time > run->start_time;
    for (size_t i = 0; i < known->billed_runs.count; i++) {
        has_later_run |= known->billed_runs.items[i].start_time > run->start_time;
    }
    return has_later_run ||
           (run->submit_time < known->run.submit_time && run->end_time <= known->run.submit_time);
}

/* It becomes an earlier job with the same id, which leaves the known one as it is. */
static void tell_late_run(const Step *step)
{
    const SlurmJob *job = step->job;
    bool is_taken = job->submit_time == step->known->run.submit_time;
    OpenRun run = {.submit_time = job->submit_time - is_taken, .number = 1};
    tell_submit(step, &run);
    tell_start(step, &run);
    tell_missed_pauses(step, &run);
    batch_add(step->batch, step->known, &run, event_of_end(job->phase), job->end_time);
    note_billed(step->known, &run);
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
    /* After a requeue Slurm's submission time is the later one; after a change of account, ours. */
    return known->state == KNOWN_PENDING &&
           (known->run.number > 1 || job->submit_time < known->run.submit_time);
}

/* Leaves the known job pending, for the run that Slurm speaks of. */
static void make_pending(const Step *step)
{
    KnownJob *known = step->known;
    const SlurmJob *job = step->job;
    if (!is_same_job(known, job)) {
        submit(step, job->submit_time);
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
    if (strcasecmp(known->project, job->account) != 0) {
        /* The daemon's jobs stay with their projects, and a new job needs a later time. */
        tell(step, EVENT_CANCEL, 0);
        submit(step, known->run.submit_time + 1);
    }
    describe_pending(step);
}

static void follow_cancelled_wait(const Step *step)
{
    KnownJob *known = step->known;
    const SlurmJob *job = step->job;
    bool is_old_news = known->state == KNOWN_ENDED || job->end_time < known->run.submit_time ||
                       (known_has_open_run(known) && job->end_time <= known->run.start_time);
    if (is_old_news || job->phase == PHASE_REQUEUED) {
        return;
    }
    make_pending(step);
    tell(step, EVENT_CANCEL, job->end_time);
    known->state = KNOWN_ENDED;
}

/* The controller counts the suspensions from before a resize too. */
static int64_t paused_in_this_run(const KnownJob *known, const SlurmJob *job)
{
    int64_t paused = job->paused;
    for (size_t i = 0; job->is_resized && i < known->billed_runs.count; i++) {
        BilledRun run = known->billed_runs.items[i];
        if (run.start_time >= job->first_start_time && run.start_time < job->start_time) {
            paused -= run.paused;
        }
    }
    return amount_max(amount_min(paused, job->change_time - job->start_time), 0);
}

void reconcile(Batch *batch, KnownJob *known, const SlurmJob *job, Place place,
               const char *usage_factor)
{
    SlurmJob run = *job;
    run.paused = paused_in_this_run(known, job);
    known->raw_id = message_raw_id(job);
    Step step = {batch, known, &run, place, usage_factor};
    if (job->phase == PHASE_PENDING) {
        make_pending(&step);
    } else if (job->start_time == 0) {
        follow_cancelled_wait(&step);
    } else if (is_open_run(known, job)) {
        follow_run(&step);
    } else if (is_late(known, job)) {
        tell_late_run(&step);
    } else if (!is_billed(known, job) && !correct_lost_run(&step)) {
        make_pending(&step);
        tell_start(&step, &known->run);
        known->state = KNOWN_RUNNING;
        follow_run(&step);
    }
}
