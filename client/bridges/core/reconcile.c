#include "client/bridges/core/reconcile.h"

#include <inttypes.h>
#include <strings.h>

#include "lib/common/amount.h"

typedef Fairshare__V1__JobEvent__KindCase EventKind;

#define EVENT(KIND) FAIRSHARE__V1__JOB_EVENT__KIND_##KIND

typedef struct {
    EventBatch *batch;
    CachedJob *cached;
    const ManagerJob *job;
    JobTarget target;
    const char *usage_factor;
} Context;

/* Returns the new event's details, such as a SubmitEvent, to fill in. A time of 0 is now. */
static void *add_run_event(const Context *context, const OpenRun *run, EventKind kind, int64_t time)
{
    EventBatch *batch = context->batch;
    CachedJob *cached = context->cached;
    Fairshare__V1__JobEvent *event = ARENA_MESSAGE(&batch->arena, job_event);
    event->already_accepted = true;
    event->id = cached->id;
    event->raw_id = arena_copy_text(&batch->arena, cached->raw_id.text);
    event->submit_time = run->submit_time;
    event->run = run->number;
    event->time = time;
    event->kind_case = kind;
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field(event->base.descriptor, kind);
    /* The messages of all kinds share one union of pointers, so any member will do. */
    void *details = arena_message(&batch->arena, field->descriptor);
    event->submit = details;
    ARRAY_PUSH(batch->events, event);
    ARRAY_PUSH(batch->jobs, cached);
    cached->is_reported = true;
    return details;
}

static void *add_event(const Context *context, EventKind kind, int64_t time)
{
    return add_run_event(context, &context->cached->run, kind, time);
}

/* Empty if the rate is unknown. */
static char *billing_rate(const Context *context)
{
    int64_t billing = context->job->billing;
    ShortText rate =
        billing == BILLING_UNKNOWN ? (ShortText){0} : units_format("%" PRId64, billing);
    return arena_copy_text(&context->batch->arena, rate.text);
}

/* The job's number as a second id. Empty if it has no number of its own, or if that is its id. */
static ShortText raw_id_of(const ManagerJob *job)
{
    ShortText number = units_format("%u", job->number);
    bool has_own_number = job->number != 0 && !job->shares_record;
    return has_own_number && strcmp(number.text, job->id) != 0 ? number : (ShortText){0};
}

static void cache_description(const Context *context)
{
    context->cached->target = context->target;
    context->cached->size = context->job->size;
    context->cached->billing = context->job->billing;
    context->cached->time_limit = context->job->time_limit;
    context->cached->not_before = context->job->not_before;
}

static void add_submit(const Context *context, const OpenRun *run)
{
    const ManagerJob *job = context->job;
    Arena *arena = &context->batch->arena;
    Fairshare__V1__SubmitEvent *event = add_run_event(context, run, EVENT(SUBMIT), 0);
    event->project = arena_copy_text(arena, job->account);
    event->user = arena_copy_text(arena, job->user);
    event->partition = (char *)context->target.partition;
    event->job_class = (char *)context->target.job_class;
    event->size = ARENA_MESSAGE(arena, resources);
    event->size->cores = job->size.cores;
    event->size->gpus = job->size.gpus;
    event->size->memory_mib = job->size.memory_mib;
    event->size->nodes = job->size.nodes;
    event->billing_rate = billing_rate(context);
    event->time_limit = job->time_limit;
    event->not_before = job->not_before;
    event->held = job->is_blocked;
}

static void submit_as_new_job(const Context *context, int64_t submit_time)
{
    CachedJob *cached = context->cached;
    cached->run = (OpenRun){.submit_time = submit_time, .number = 1};
    add_submit(context, &cached->run);
    cached->state = CACHED_PENDING;
    cached->is_held = context->job->is_blocked;
    cached_job_set_owner(cached, context->job->account, context->job->user);
    cache_description(context);
}

static bool is_description_current(const Context *context)
{
    const CachedJob *cached = context->cached;
    const ManagerJob *job = context->job;
    return cached->target.partition == context->target.partition &&
           cached->target.job_class == context->target.job_class &&
           memcmp(&cached->size, &job->size, sizeof(Size)) == 0 &&
           cached->billing == job->billing && cached->time_limit == job->time_limit &&
           cached->not_before == job->not_before;
}

/* Adds a change of the time limit, and returns it so that the caller can change more. */
static Fairshare__V1__ChangeEvent *add_limit_change(const Context *context)
{
    Fairshare__V1__ChangeEvent *change = add_event(context, EVENT(CHANGE), 0);
    change->optional_time_limit_case = FAIRSHARE__V1__CHANGE_EVENT__OPTIONAL_TIME_LIMIT_TIME_LIMIT;
    change->time_limit = context->job->time_limit;
    context->cached->time_limit = context->job->time_limit;
    return change;
}

static void set_changed_size(const Context *context, Fairshare__V1__ChangeEvent *change)
{
    change->size = size_to_edit(&context->batch->arena, context->job->size);
    change->billing_rate = billing_rate(context);
    context->cached->size = context->job->size;
    context->cached->billing = context->job->billing;
}

static void reconcile_pending(const Context *context)
{
    if (!is_description_current(context)) {
        Fairshare__V1__ChangeEvent *change = add_limit_change(context);
        change->partition = (char *)context->target.partition;
        change->job_class = (char *)context->target.job_class;
        set_changed_size(context, change);
        change->optional_not_before_case =
            FAIRSHARE__V1__CHANGE_EVENT__OPTIONAL_NOT_BEFORE_NOT_BEFORE;
        change->not_before = context->job->not_before;
        cache_description(context);
    }
    if (context->cached->is_held != context->job->is_blocked) {
        context->cached->is_held = !context->cached->is_held;
        add_event(context, context->cached->is_held ? EVENT(HOLD) : EVENT(RELEASE), 0);
    }
}

/* The event gives no billing rate. The run then takes the job's rate, which a later change can
 * still correct. */
static void add_start(const Context *context, OpenRun *run)
{
    run->start_time = context->job->start_time;
    Fairshare__V1__StartEvent *start = add_run_event(context, run, EVENT(START), run->start_time);
    start->backfilled = context->job->is_backfilled;
    start->usage_factor = arena_copy_text(&context->batch->arena, context->usage_factor);
}

static EventKind event_of_end(Phase phase)
{
    if (phase == PHASE_REQUEUED) {
        return EVENT(REQUEUE);
    }
    return phase == PHASE_CANCELLED ? EVENT(CANCEL) : EVENT(FINISH);
}

static void cache_billed_run(CachedJob *cached, const OpenRun *run)
{
    ARRAY_PUSH(cached->billed_runs, ((BilledRun){run->start_time, run->suspended_seconds}));
}

static void end_run(const Context *context, EventKind kind, int64_t time)
{
    CachedJob *cached = context->cached;
    add_event(context, kind, time);
    cache_billed_run(cached, &cached->run);
    cached->state = CACHED_ENDED;
    if (kind == EVENT(REQUEUE)) {
        cached->state = CACHED_PENDING;
        cached->run = (OpenRun){cached->run.submit_time, .number = cached->run.number + 1};
    }
}

/* The manager keeps only the total of a run's suspensions. So all missed suspensions are reported
 * as one, which ends at the job's change_time. */
static void add_missed_suspensions(const Context *context, OpenRun *run)
{
    const ManagerJob *job = context->job;
    int64_t missed = job->suspended_seconds - run->suspended_seconds;
    if (missed > 0) {
        add_run_event(context, run, EVENT(SUSPEND), job->change_time - missed);
        add_run_event(context, run, EVENT(RESUME), job->change_time);
        run->suspended_seconds = job->suspended_seconds;
    }
}

static void reconcile_suspensions(const Context *context)
{
    const ManagerJob *job = context->job;
    CachedJob *cached = context->cached;
    int64_t run_seconds = job->change_time - job->start_time - job->suspended_seconds;
    if (cached->state == CACHED_SUSPENDED) {
        int64_t run_seconds_since = amount_max(run_seconds - cached->run.run_seconds, 0);
        if (job->phase == PHASE_SUSPENDED && run_seconds_since == 0) {
            return;
        }
        add_event(context, EVENT(RESUME), job->change_time - run_seconds_since);
        cached->state = CACHED_RUNNING;
        cached->run.suspended_seconds = job->suspended_seconds;
    }
    add_missed_suspensions(context, &cached->run);
    if (job->phase == PHASE_SUSPENDED) {
        add_event(context, EVENT(SUSPEND), job->change_time);
        cached->state = CACHED_SUSPENDED;
        cached->run.run_seconds = run_seconds;
    }
}

static void reconcile_open_run(const Context *context)
{
    if (context->cached->size.cores != context->job->size.cores) {
        /* The job was resized in the second in which this run began, so no new run has begun. */
        set_changed_size(context, add_event(context, EVENT(CHANGE), context->job->start_time));
    }
    reconcile_suspensions(context);
    if (!phase_is_live(context->job->phase)) {
        end_run(context, event_of_end(context->job->phase), context->job->end_time);
    } else if (context->cached->time_limit != context->job->time_limit ||
               !context->cached->is_reported) {
        /* Every job gets one event even if nothing has changed, because a sync closes as lost the
         * jobs that have had no event. */
        add_limit_change(context);
    }
}

/* The index of the job's run among the lost runs, or their number if it is not one of them. */
static size_t find_lost_run(const CachedJob *cached, const ManagerJob *job)
{
    size_t i = 0;
    while (i < cached->lost_runs.count &&
           cached->lost_runs.items[i].start_time != job->start_time) {
        i++;
    }
    return i;
}

/* For a run that the daemon has closed as lost, but that is still running. If the run was imported
 * while unfinished, reporting its start reopens it. Any other lost run stays lost until its end is
 * reported. The entry is loaded again, to learn whether the run was reopened. */
static void repeat_start(const Context *context, OpenRun run)
{
    CachedJob *cached = context->cached;
    if (cached->repeated_start != run.start_time) {
        cached->repeated_start = run.start_time;
        add_start(context, &run);
        cached->is_loaded = false;
    }
}

/* Reports the true end of a run that the daemon has closed as lost, which corrects its bill. */
static void end_lost_run(const Context *context, size_t index)
{
    CachedJob *cached = context->cached;
    const ManagerJob *job = context->job;
    OpenRun run = cached->lost_runs.items[index];
    add_start(context, &run);
    /* The run may have been suspended when it was closed as lost. */
    add_run_event(context, &run, EVENT(RESUME), run.presumed_end);
    add_missed_suspensions(context, &run);
    EventKind kind = job->phase == PHASE_CANCELLED ? EVENT(CANCEL) : EVENT(FINISH);
    add_run_event(context, &run, kind, job->end_time);
    ARRAY_REMOVE(cached->lost_runs, index);
    cache_billed_run(cached, &run);
}

/* Returns false, and does nothing, unless the daemon has closed the job's run as lost. */
static bool correct_lost_run(const Context *context)
{
    const CachedJob *cached = context->cached;
    size_t index = find_lost_run(cached, context->job);
    if (index == cached->lost_runs.count) {
        return false;
    }
    if (phase_is_live(context->job->phase)) {
        repeat_start(context, cached->lost_runs.items[index]);
    } else {
        end_lost_run(context, index);
    }
    return true;
}

static bool is_open_run(const CachedJob *cached, const ManagerJob *job)
{
    return cached_job_has_open_run(cached) && cached->run.start_time == job->start_time;
}

static bool is_billed(const CachedJob *cached, const ManagerJob *job)
{
    for (size_t i = 0; i < cached->billed_runs.count; i++) {
        if (cached->billed_runs.items[i].start_time == job->start_time) {
            return true;
        }
    }
    return false;
}

bool reconcile_is_new_run(const CachedJob *cached, const ManagerJob *job)
{
    return job->start_time != 0 && !is_open_run(cached, job) && !is_billed(cached, job);
}

bool reconcile_misses_a_run(const CachedJob *cached, const ManagerJob *job)
{
    if (cached_job_has_open_run(cached)) {
        /* A new start time need not mean a new run: Slurm moves the start of a first run once its
         * nodes have booted. */
        bool is_first_run =
            job->restarts == 0 && !job->is_resized && job->submit_time == cached->run.submit_time;
        return !is_open_run(cached, job) && !is_first_run;
    }
    return job->restarts != cached->restarts ||
           (job->is_resized && job->start_time != cached->resize_time);
}

/* Whether the run has ended and is not billed, although the daemon has already heard of a later run
 * or job with the same id. */
static bool is_late_run(const CachedJob *cached, const ManagerJob *run)
{
    if (cached->state == CACHED_ABSENT || phase_is_live(run->phase) || is_open_run(cached, run) ||
        is_billed(cached, run) || find_lost_run(cached, run) < cached->lost_runs.count) {
        return false;
    }
    bool has_later_run =
        cached_job_has_open_run(cached) && cached->run.start_time > run->start_time;
    for (size_t i = 0; i < cached->billed_runs.count; i++) {
        has_later_run |= cached->billed_runs.items[i].start_time > run->start_time;
    }
    return has_later_run ||
           (run->submit_time < cached->run.submit_time && run->end_time <= cached->run.submit_time);
}

/* Reports a late run as a separate, earlier job with the same id, so the cached job does not
 * change. The two jobs need different submission times. */
static void add_late_run(const Context *context)
{
    const ManagerJob *job = context->job;
    bool has_same_submit_time = job->submit_time == context->cached->run.submit_time;
    OpenRun run = {.submit_time = job->submit_time - has_same_submit_time, .number = 1};
    add_submit(context, &run);
    add_start(context, &run);
    add_missed_suspensions(context, &run);
    add_run_event(context, &run, event_of_end(job->phase), job->end_time);
    cache_billed_run(context->cached, &run);
}

/* Whether this is the cached job, and not another job that has been given the same id. */
static bool is_same_job(const CachedJob *cached, const ManagerJob *job)
{
    if (cached->state == CACHED_ABSENT || strcmp(cached->user, job->user) != 0) {
        return false;
    }
    if (job->submit_time == cached->run.submit_time || job->restarts > 0 || job->is_resized) {
        return true;
    }
    /* The submission times differ for the same job in two cases. A requeue has made the manager's
     * time later. Or a change of account has made the daemon's time later: see make_pending. */
    return cached->state == CACHED_PENDING &&
           (cached->run.number > 1 || job->submit_time < cached->run.submit_time);
}

/* Makes the daemon's job pending, and waiting for the run that the manager describes. */
static void make_pending(const Context *context)
{
    CachedJob *cached = context->cached;
    const ManagerJob *job = context->job;
    if (!is_same_job(cached, job)) {
        submit_as_new_job(context, job->submit_time);
        return;
    }
    if (cached_job_has_open_run(cached)) {
        end_run(context, EVENT(REQUEUE), job->is_resized ? job->start_time : job->submit_time);
    } else if (cached->state == CACHED_ENDED) {
        /* Clearing the target forces a change event below. That event names the next run, which
         * makes the daemon reopen the job. */
        cached->run = (OpenRun){cached->run.submit_time, .number = cached->run.number + 1};
        cached->state = CACHED_PENDING;
        cached->target = (JobTarget){0};
    }
    if (strcasecmp(cached->project, job->account) != 0) {
        /* The daemon cannot move a job to another project. So the job is cancelled and submitted
         * anew, and a new job with the same id needs a later submission time. */
        add_event(context, EVENT(CANCEL), 0);
        submit_as_new_job(context, cached->run.submit_time + 1);
    }
    reconcile_pending(context);
}

static void reconcile_cancelled_before_start(const Context *context)
{
    CachedJob *cached = context->cached;
    const ManagerJob *job = context->job;
    bool is_outdated = cached->state == CACHED_ENDED || job->end_time < cached->run.submit_time ||
                       (cached_job_has_open_run(cached) && job->end_time <= cached->run.start_time);
    if (is_outdated || job->phase == PHASE_REQUEUED) {
        return;
    }
    make_pending(context);
    add_event(context, EVENT(CANCEL), job->end_time);
    cached->state = CACHED_ENDED;
}

/* The controller's total includes the suspensions from before a resize, which belong to earlier
 * runs. */
static int64_t suspended_in_this_run(const CachedJob *cached, const ManagerJob *job)
{
    int64_t suspended_seconds = job->suspended_seconds;
    for (size_t i = 0; job->is_resized && i < cached->billed_runs.count; i++) {
        BilledRun run = cached->billed_runs.items[i];
        if (run.start_time >= job->first_start_time && run.start_time < job->start_time) {
            suspended_seconds -= run.suspended_seconds;
        }
    }
    return amount_max(amount_min(suspended_seconds, job->change_time - job->start_time), 0);
}

void reconcile(EventBatch *batch, CachedJob *cached, const ManagerJob *job, JobTarget target,
               const char *usage_factor)
{
    ManagerJob run = *job;
    run.suspended_seconds = suspended_in_this_run(cached, job);
    cached->raw_id = raw_id_of(job);
    Context context = {batch, cached, &run, target, usage_factor};
    if (job->phase == PHASE_PENDING) {
        make_pending(&context);
    } else if (job->start_time == 0) {
        reconcile_cancelled_before_start(&context);
    } else if (is_open_run(cached, job)) {
        reconcile_open_run(&context);
    } else if (is_late_run(cached, job)) {
        add_late_run(&context);
    } else if (!is_billed(cached, job) && !correct_lost_run(&context)) {
        make_pending(&context);
        add_start(&context, &cached->run);
        cached->state = CACHED_RUNNING;
        reconcile_open_run(&context);
    }
}

void reconcile_vanished(EventBatch *batch, CachedJob *cached)
{
    add_event(&(Context){.batch = batch, .cached = cached}, EVENT(CANCEL), 0);
}
