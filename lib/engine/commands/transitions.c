#include "lib/engine/commands/transitions.h"

#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/commands/run_number.h"
#include "lib/engine/queue/limit_check.h"

bool transition_check_may_return(const Job *job, Error *error)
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

int64_t transition_successor_time(const Transition *step)
{
    const Job *job = step->job;
    int64_t time = TIME_NEVER;
    for (size_t i = 0; i < step->history->jobs.count; i++) {
        const Job *other = step->history->jobs.items[i];
        if (!other->is_imported && other->submit_time > job->submit_time &&
            strcmp(other->id, job->id) == 0) {
            time = amount_min(time, other->submit_time);
        }
    }
    return time;
}

/* Whether more is known to have happened after the event, so that it says nothing of the present.
 */
static bool is_past(const Transition *step)
{
    if (!step->is_dated) {
        return false;
    }
    const Job *job = step->job;
    if (job->lacks_start && !job->end_is_assumed && job->end_time > step->time) {
        return true;
    }
    size_t position = 0;
    for (const Run *run; (run = job_history_next_run(step->history, &position));) {
        if (run_has_stated_end(run) && run->end_time > step->time) {
            return true;
        }
    }
    int64_t successor_time = transition_successor_time(step);
    return successor_time != TIME_NEVER && successor_time >= step->time;
}

/* Whether the event is about the run that the job is in, or waits for. */
static bool is_current(const Transition *step)
{
    return !job_has_ended(step->job) && step->run_number == step->job->run_number;
}

/* `draft` is a copy of the job. */
static bool check_change(const Transition *step, Job *draft)
{
    if (!job_edit_apply(step->engine, draft, &step->event->edit, step->error)) {
        return false;
    }
    const ShareNode *project = draft->membership->parent;
    const char *user = job_user(draft);
    const JobClass *old_class = step->job->job_class;
    return draft->job_class == old_class || step->event->is_already_accepted ||
           (job_class_check_access(draft->job_class, project, user, step->error) &&
            limit_check_submission(step->engine, project, user, draft->job_class, old_class,
                                   step->error));
}

/* A change without a time comes after all that are known, and too late for a run that has begun. */
static void record_change(Transition *step, Job *draft)
{
    JobChange change = job_change_of(&step->event->edit, draft);
    change.run_number = step->run_number;
    change.time = step->time;
    if (!step->is_dated) {
        const Run *run = step->job->run;
        change.run_number += run != NULL;
        change.time = job_changes_last_time(&step->history->changes, step->job);
        if (run != NULL && !run_assumes(run, ASSUMED_START)) {
            change.time = amount_max(change.time, run->start_time);
        }
    }
    if (job_changes_record(step->history, step->job, change, draft)) {
        step->changed = true;
    }
}

/* A change that is not current matters only for the bills. */
static bool apply_change(Transition *step)
{
    bool is_recorded = step->history->is_loaded && job_edit_affects_bill(&step->event->edit);
    if (!is_current(step) && !(is_recorded && step->is_dated)) {
        return true;
    }
    Job draft = *step->job;
    if (is_current(step) ? !check_change(step, &draft)
                         : !job_edit_apply(step->engine, &draft, &step->event->edit, step->error)) {
        return false;
    }
    Job edited = is_current(step) ? draft : *step->job;
    if (is_recorded) {
        record_change(step, &draft);
        job_take_terms(&edited, &draft);
    }
    if (!job_edit_is_same(&edited, step->job)) {
        lifecycle_change(step->engine, step->job, &edited, step->time);
        step->changed = true;
    }
    return true;
}

/* The requeue that led to the event's run was never reported. */
static bool skip_to_later_run(Transition *step)
{
    Job draft = *step->job;
    draft.state = JOB_PENDING;
    if ((job_has_ended(step->job) && !transition_check_may_return(step->job, step->error)) ||
        (step->event->kind == EVENT_CHANGE && !check_change(step, &draft))) {
        return false;
    }
    job_history_skip_to_run(step->history, step->job, step->run_number, step->time);
    step->changed = true;
    return true;
}

static bool apply_to_job(Transition *step)
{
    EventKind kind = step->event->kind;
    if (step->run_number > step->job->run_number && !is_past(step) && !skip_to_later_run(step)) {
        return false;
    }
    if (kind == EVENT_CHANGE) {
        return apply_change(step);
    }
    if (kind != EVENT_SUBMIT && is_current(step) && step->job->held != (kind == EVENT_HOLD)) {
        lifecycle_set_held(step->engine, step->job, kind == EVENT_HOLD, step->time);
        step->changed = true;
    }
    return true;
}

static bool dispatch(Transition *step)
{
    switch (step->event->kind) {
    case EVENT_START:
        return run_event_start(step);
    case EVENT_FINISH:
    case EVENT_CANCEL:
    case EVENT_REQUEUE:
        return run_event_end(step);
    case EVENT_SUSPEND:
    case EVENT_RESUME:
        return run_event_suspend_or_resume(step);
    default:
        return apply_to_job(step);
    }
}

bool transition_apply(JobHistory *history, const JobEvent *event, Job *job, bool *changed,
                      Error *error)
{
    Transition step = {
        .engine = history->engine,
        .event = event,
        .history = history,
        .job = job,
        .time = event_time(history->engine, event),
        .is_dated = event_is_dated(event),
        .error = error,
    };
    run_number_choose(&step);
    bool accepted = dispatch(&step);
    *changed = step.changed;
    return accepted;
}
