#include "lib/jobs/transitions.h"

#include <inttypes.h>

#include "lib/engine.h"
#include "lib/jobs/lifecycle.h"
#include "lib/limits/excess.h"

/* One event on its way through a job. */
typedef struct {
    Engine *engine;
    const JobEvent *event;
    Job *job;
    int64_t time;
    bool changed;
    Error *error;
} Transition;

static Outcome outcome_of(EventKind kind)
{
    switch (kind) {
    case EVENT_FINISH:
        return OUTCOME_FINISHED;
    case EVENT_CANCEL:
        return OUTCOME_CANCELLED;
    case EVENT_REQUEUE:
        return OUTCOME_REQUEUED;
    default:
        return OUTCOME_NONE;
    }
}

static bool needs_a_start(EventKind kind)
{
    return kind == EVENT_FINISH || kind == EVENT_SUSPEND || kind == EVENT_RESUME;
}

/* Ending such a job quietly would leave its run unbilled. */
static bool refuse_unstarted(const Transition *step, int64_t run_number)
{
    return FAIL(step->error, ERROR_FAILED_PRECONDITION,
                "job '%s' has not started (run %" PRId64 "); report its start first, or cancel it",
                step->job->id, run_number);
}

/* `draft` is a copy of the job. */
static bool check_change(const Transition *step, Job *draft)
{
    if (!job_edit_apply(step->engine, draft, &step->event->edit, step->error)) {
        return false;
    }
    const Node *project = draft->membership->parent;
    const char *user = draft->membership->entity.name;
    const JobClass *old_class = step->job->job_class;
    return draft->job_class == old_class || step->event->is_already_accepted ||
           (job_class_check_access(draft->job_class, project, user, step->error) &&
            excess_check_submission(step->engine, project, user, draft->job_class, old_class,
                                    step->error));
}

static bool apply_change(Transition *step)
{
    Job draft = *step->job;
    if (!check_change(step, &draft)) {
        return false;
    }
    if (!job_edit_is_same(&draft, step->job)) {
        lifecycle_change(step->engine, step->job, &draft, step->time);
        step->changed = true;
    }
    return true;
}

/* Whether the event moves a live job on from the state that it is in. */
static bool is_news(const Transition *step)
{
    const Job *job = step->job;
    switch (step->event->kind) {
    case EVENT_SUBMIT:
        return false;
    case EVENT_START:
        return job->state == JOB_PENDING;
    case EVENT_REQUEUE:
        return job->state != JOB_PENDING;
    case EVENT_HOLD:
        return !job->held;
    case EVENT_RELEASE:
        return job->held;
    case EVENT_SUSPEND:
        return job->state == JOB_RUNNING &&
               (job->run->suspensions.count == 0 || step->time >= run_last_change(job->run));
    case EVENT_RESUME:
        return job->state == JOB_SUSPENDED &&
               (job->run->suspensions.count == 1 || step->time >= run_last_change(job->run));
    default:
        return true;
    }
}

static bool apply_to_live(Transition *step)
{
    EventKind kind = step->event->kind;
    if (step->job->state == JOB_PENDING && needs_a_start(kind)) {
        return refuse_unstarted(step, step->job->run_number);
    }
    if (kind == EVENT_CHANGE) {
        return apply_change(step);
    }
    if (!is_news(step)) {
        return true;
    }
    if (kind == EVENT_START) {
        lifecycle_start_billed(step->engine, step->job, step->time, step->event->billing);
        step->job->run->is_backfilled = step->event->is_backfilled;
    } else if (kind == EVENT_HOLD || kind == EVENT_RELEASE) {
        lifecycle_set_held(step->engine, step->job, kind == EVENT_HOLD, step->time);
    } else if (kind == EVENT_SUSPEND) {
        lifecycle_suspend(step->engine, step->job, step->time);
    } else if (kind == EVENT_RESUME) {
        lifecycle_resume(step->engine, step->job, step->time);
    } else {
        lifecycle_end(step->engine, step->job, outcome_of(kind), step->time);
    }
    step->changed = true;
    return true;
}

static bool check_may_return(const Job *job, Error *error)
{
    const Entity *needed[] = {&job->membership->entity, &job->partition->entity,
                              &job->job_class->entity};
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (needed[i]->removed) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "job '%s' has ended, and its %s '%s' was removed; add that again first",
                        job->id, entity_kind_name(needed[i]->kind), needed[i]->name);
        }
    }
    if (job->partition->cluster != job->cluster || job_find(job->cluster, job->id) != NULL) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "job '%s' has ended, and its id or its partition has gone to another; submit "
                    "it as a new job",
                    job->id);
    }
    return true;
}

/* The requeue that led to this run was never reported. */
static bool apply_to_later_run(Transition *step, int64_t run_number)
{
    EventKind kind = step->event->kind;
    if (needs_a_start(kind) || kind == EVENT_REQUEUE) {
        return refuse_unstarted(step, run_number);
    }
    Job draft = *step->job;
    draft.state = JOB_PENDING;
    if ((job_has_ended(step->job) && !check_may_return(step->job, step->error)) ||
        (kind == EVENT_CHANGE && !check_change(step, &draft))) {
        return false;
    }
    lifecycle_skip_to_run(step->engine, step->job, run_number, step->time);
    step->changed = true;
    return apply_to_live(step);
}

/* A lost job was only presumed to have ended, so later word of it still counts. */
static bool apply_to_lost(Transition *step)
{
    Job *job = step->job;
    EventKind kind = step->event->kind;
    if (job->run == NULL && kind == EVENT_FINISH) {
        return refuse_unstarted(step, job->run_number);
    }
    if (job->run == NULL && kind == EVENT_START) {
        return apply_to_later_run(step, job->run_number);
    }
    if (job->run != NULL && (kind == EVENT_SUSPEND || kind == EVENT_RESUME)) {
        step->changed = lifecycle_pause_lost(step->engine, job, kind == EVENT_SUSPEND, step->time);
        return true;
    }
    if (outcome_of(kind) == OUTCOME_NONE || (job->run == NULL && kind == EVENT_REQUEUE)) {
        return true;
    }
    lifecycle_correct(step->engine, job, outcome_of(kind), step->time);
    step->changed = true;
    Error unused;
    if (kind == EVENT_REQUEUE && check_may_return(job, &unused)) {
        lifecycle_skip_to_run(step->engine, job, job->run_number, step->time);
    }
    return true;
}

static bool apply_to_ended(const Transition *step)
{
    const Job *job = step->job;
    EventKind kind = step->event->kind;
    if (job->run == NULL && (kind == EVENT_START || kind == EVENT_FINISH)) {
        return FAIL(step->error, ERROR_FAILED_PRECONDITION,
                    "job '%s' was cancelled before it started; if it ran after all, report a start "
                    "of run %" PRId64,
                    job->id, job->run_number + 1);
    }
    return true;
}

bool transition_apply(Engine *engine, const JobEvent *event, Job *job, bool *changed, Error *error)
{
    Transition step = {engine, event, job, event_time(engine, event), false, error};
    int64_t run_number = amount_or(event->run_number, job->run_number);
    if (run_number < job->run_number) {
        *changed = false;
        return true;
    }

    bool accepted = false;
    if (run_number > job->run_number) {
        accepted = apply_to_later_run(&step, run_number);
    } else if (job->state == JOB_LOST || job->state == JOB_REQUEUED) {
        accepted = apply_to_lost(&step);
    } else if (job_has_ended(job)) {
        accepted = apply_to_ended(&step);
    } else {
        accepted = apply_to_live(&step);
    }
    *changed = step.changed;
    return accepted;
}
