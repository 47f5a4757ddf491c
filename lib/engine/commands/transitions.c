#include "lib/engine/commands/transitions.h"

#include "lib/engine/commands/billing_terms.h"
#include "lib/engine/commands/corrections.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/job_edit.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/commands/requirements_edit.h"
#include "lib/engine/commands/run_nodes.h"
#include "lib/engine/commands/share_tree.h"

/* Choosing the event's run */

/* Whether a dated event can be about this settled run. A start may be earlier than an assumed
 * start. A change is for the run that the job was waiting for. */
static bool falls_in(const JobHistory *history, const JobEvent *event, const Run *run)
{
    int64_t time = event->time.value;
    if (event->kind == EVENT_START) {
        return time < run->end_time || time == run->start_time;
    }
    if (event->kind == EVENT_CHANGE) {
        return time < run->end_time;
    }
    Outcome outcome = event_outcome(event->kind);
    if (time < run->start_time) {
        return false;
    }
    if (run->outcome == OUTCOME_LOST && outcome == OUTCOME_REQUEUED) {
        return time <= job_history_next_start(history, run);
    }
    /* If a lost job had gone on to a later run, the cancellation is for that later run. */
    if (run->outcome == OUTCOME_LOST && outcome == OUTCOME_CANCELLED &&
        run->job->state == JOB_LOST && run->number < run->job->run_number) {
        return false;
    }
    return time < run->end_time || (time == run->end_time && outcome == run->outcome);
}

int64_t run_number_after_previous(const Transition *step, int64_t number)
{
    int64_t previous = amount_max(step->history->least_number - 1, 0);
    for (size_t i = 0; i < step->history->runs.count; i++) {
        const Run *run = step->history->runs.items[i];
        if (run->job == step->job && run->number < number) {
            previous = amount_max(previous, run->number);
        }
    }
    return amount_min(previous + 1, number - 1);
}

/* The number of the first run that a dated event falls in, or else of the job's current run. */
static int64_t number_by_time(const Transition *step)
{
    const JobHistory *history = step->history;
    const Run *first = NULL;
    for (size_t i = 0; i < history->runs.count; i++) {
        const Run *run = history->runs.items[i];
        if (run->job == step->job && run->outcome != OUTCOME_MERGED &&
            falls_in(history, step->event, run) && (first == NULL || run_precedes(run, first))) {
            first = run;
        }
    }
    if (first != NULL) {
        return first->number;
    }
    const Job *job = step->job;
    const Run *current = job_history_run(history, job, job->run_number);
    const Run *last = job_history_last_run(history, job);
    if (current != NULL && last != NULL && last != current && last->start_time < step->time) {
        /* An import gave its own numbers to the later runs. */
        return job_history_free_number(history, job, job->run_number);
    }
    /* The job may have been moved on to a later run by a change that came after this start. */
    bool is_earlier = step->event->kind == EVENT_START && job->state == JOB_PENDING &&
                      step->time < job->waiting_since - CLOCK_SKEW_MAX && job->run_number > 1 &&
                      job_history_run(history, job, job->run_number - 1) == NULL;
    return is_earlier ? run_number_after_previous(step, job->run_number) : job->run_number;
}

/* Whether a run whose number is a guess contradicts the number that a dated event gives. */
static bool contradicts_number(const Transition *step, const Run *guessed, int64_t number)
{
    if (guessed->number >= number) {
        return guessed->number == number || guessed->start_time <= step->time + CLOCK_SKEW_MAX;
    }
    /* A finish or a requeue has to wait until the runs between have been reported. The other events
     * can be moved to their runs when that happens. */
    EventKind kind = step->event->kind;
    return guessed->start_time >= step->time - CLOCK_SKEW_MAX || kind == EVENT_CANCEL ||
           kind == EVENT_SUSPEND || kind == EVENT_RESUME;
}

static bool can_use_number(const Transition *step, int64_t number)
{
    bool is_contradicted = false;
    HISTORY_RUN_FOREACH(run, step->history) {
        if (run->job != step->job || run_is_only_imported(run)) {
            continue;
        }
        if (run_assumes(run, ASSUMED_NO_EARLIER_RUN) && !run_assumes(run, ASSUMED_START)) {
            is_contradicted = is_contradicted || contradicts_number(step, run, number);
        } else if (run->number == number) {
            return true;
        }
    }
    return !is_contradicted;
}

/* Sets the step's run_number and is_numbered. An event may give the run's number. A start without
 * one gets the next that is free, so the number of such a run is a guess, and is too low if
 * earlier runs have not been reported yet. A dated event goes by its time if it gives no number, or
 * if a guessed number contradicts its own. */
static void choose_run_number(Transition *step)
{
    OptionalAmount given = step->event->run_number;
    step->is_numbered = given.given && (!step->is_dated || can_use_number(step, given.value));
    step->run_number = step->is_dated && !step->is_numbered
                           ? number_by_time(step)
                           : amount_or(given, step->job->run_number);
}

/* Holds, releases and changes */

bool job_check_may_live_again(const Job *job, Error *error)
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

/* Whether something is known to have happened after the event. Such an event must not move the job
 * on to a later run. */
static bool is_outdated(const Transition *step)
{
    if (!step->is_dated) {
        return false;
    }
    const Job *job = step->job;
    if (job->lacks_start && !job->end_is_assumed && job->end_time > step->time) {
        return true;
    }
    HISTORY_RUN_FOREACH(run, step->history) {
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

/* `before` is the job of which `draft` is a copy, or NULL for a new job. */
static bool edit_and_check(const Site *site, const JobEvent *event, Job *draft, const Job *before,
                           Error *error)
{
    return job_edit_apply(site, draft, &event->edit, error) &&
           (event->is_already_accepted ||
            requirements_edit_check_known(site, draft, before, error));
}

/* `draft` is a copy of the job. */
static bool check_change(const Transition *step, Job *draft)
{
    if (step->nodes.count > 0 && !job_is_started(draft)) {
        return FAIL(step->error, ERROR_FAILED_PRECONDITION,
                    "job '%s' has not started, so it runs on no nodes; report its start on them, "
                    "or change the nodes that it may use",
                    step->job->id);
    }
    if (!edit_and_check(step->site, step->event, draft, step->job, step->error)) {
        return false;
    }
    const ShareNode *project = draft->membership->parent;
    const char *user = job_user(draft);
    const JobClass *old_class = step->job->job_class;
    return draft->job_class == old_class || step->event->is_already_accepted ||
           (job_class_check_access(draft->job_class, project, user, step->error) &&
            limit_check_submission(step->site, project, user, draft->job_class, old_class,
                                   step->error));
}

/* The time of the job's latest change, or 0. */
static int64_t last_change_time(const JobChanges *changes, const Job *job)
{
    int64_t time = 0;
    ARRAY_FOREACH(const JobChange, change, *changes) {
        if (change->serial == job->serial) {
            time = change->time;
        }
    }
    return time;
}

/* The change that the event makes. `draft` is a copy of the job with the edit applied. A change
 * without a time goes after all known changes, and does not count for a run that has begun. */
static JobChange change_from_event(const Transition *step, const Job *draft)
{
    const JobEdit *edit = &step->event->edit;
    JobChange change = {
        .serial = draft->serial,
        .run_number = step->run_number,
        .time = step->time,
        .partition = text_is_given(edit->partition) ? draft->partition : NULL,
        .job_class = text_is_given(edit->job_class) ? draft->job_class : NULL,
        .sets_rate = edit->sets_billing_rate,
        .rate = edit->billing_rate,
    };
    memcpy(change.size, edit->size, sizeof(change.size));
    job_change_take_resources(&change, edit, draft);
    if (job_edit_drops_gpus(edit)) {
        change.size[RESOURCE_GPUS] = amount_given(draft->shape.size.of[RESOURCE_GPUS]);
    }
    if (!step->is_dated) {
        const Run *run = step->job->run;
        change.run_number += run != NULL;
        change.time = last_change_time(&step->history->changes, step->job);
        if (run != NULL && !run_assumes(run, ASSUMED_START)) {
            change.time = amount_max(change.time, run->start_time);
        }
    }
    return change;
}

/* Whether the two jobs take the same on the same nodes. */
static bool take_the_same(const Job *a, const Job *b)
{
    const Requirements *left = requirements_or_none(a->requirements);
    const Requirements *right = requirements_or_none(b->requirements);
    return memcmp(&a->shape.size, &b->shape.size, sizeof(Resources)) == 0 &&
           left->exclusive == right->exclusive &&
           resource_list_equal(&left->resources, &right->resources);
}

/* For a started job that has been changed. */
static void follow_change(Transition *step, bool is_resized)
{
    Job *job = step->job;
    Placement *placement =
        is_resized ? run_nodes_for_change(step) : run_nodes_if_moved(step, job->run);
    if (is_resized || placement != NULL) {
        /* A resized run whose nodes were only assumed may still learn them from its start. */
        if (partition_has_nodes(job->partition) &&
            (step->nodes.count > 0 || !run_assumes(job->run, ASSUMED_NODES))) {
            run_set_assumed(job->run, ASSUMED_PLACED_LATER, true);
        }
        lifecycle_move(step->site, job, placement);
        run_nodes_warn(step);
        step->changed = true;
    }
}

/* A change for an earlier run matters only for the bills. */
static bool apply_change(Transition *step)
{
    bool is_recorded = step->history->is_loaded && job_edit_affects_bill(&step->event->edit);
    if (!is_current(step) && !(is_recorded && step->is_dated)) {
        return true;
    }
    if (!is_current(step)) {
        step->nodes.count = 0;
    }
    Job draft = *step->job;
    if (is_current(step) ? !check_change(step, &draft)
                         : !job_edit_apply(step->site, &draft, &step->event->edit, step->error)) {
        return false;
    }
    Job edited = is_current(step) ? draft : *step->job;
    if (is_recorded) {
        step->changed |=
            job_changes_record(step->history, step->job, change_from_event(step, &draft), &edited);
    }
    bool is_resized = !take_the_same(&edited, step->job);
    if (!job_edit_is_same(&edited, step->job)) {
        lifecycle_change(step->site, step->job, &edited, step->time);
        step->changed = true;
    }
    if (job_is_started(step->job)) {
        follow_change(step, is_resized);
    }
    return true;
}

/* The requeue that led to the event's run was never reported. */
static bool skip_to_later_run(Transition *step)
{
    Job draft = *step->job;
    draft.state = JOB_PENDING;
    if ((job_has_ended(step->job) && !job_check_may_live_again(step->job, step->error)) ||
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
    if (step->run_number > step->job->run_number && !is_outdated(step) &&
        !skip_to_later_run(step)) {
        return false;
    }
    if (kind == EVENT_CHANGE) {
        return apply_change(step);
    }
    if (kind != EVENT_SUBMIT && is_current(step) && step->job->held != (kind == EVENT_HOLD)) {
        lifecycle_set_held(step->site, step->job, kind == EVENT_HOLD, step->time);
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

bool transition_apply(Engine *engine, JobHistory *history, const JobEvent *event, Job *job,
                      EventResult *result, Error *error)
{
    Transition step = {
        .engine = engine,
        .site = history->site,
        .event = event,
        .history = history,
        .job = job,
        .time = amount_or(event->time, history->site->now),
        .is_dated = event_is_dated(event),
        .error = error,
    };
    choose_run_number(&step);
    bool accepted = run_nodes_read(&step) && dispatch(&step);
    ARRAY_FREE(step.nodes);
    result->changed |= step.changed;
    result->warning = step.warning;
    return accepted;
}

/* Submissions */

/* Whether the submission is about the `known` job, which may be NULL, and not about a new one. */
static bool is_repeat(const Site *site, const JobEvent *event, const Job *known)
{
    if (known == NULL) {
        return false;
    }
    if (event->submit_time.given || !job_has_ended(known)) {
        return true;
    }
    return site->now <= amount_max(known->end_time, known->submit_time);
}

static bool submission_matches(const Site *site, const JobEvent *event, const Job *job)
{
    Job draft = *job;
    Error unused;
    return strcmp(event->user, job->membership->entity.name) == 0 &&
           name_equals_ignoring_case(event->project, job->membership->parent->entity.name) &&
           job_edit_apply(site, &draft, &event->edit, &unused) && job_edit_is_same(&draft, job);
}

/* The job was known only from imports, which say less about it than its submission does. */
static bool take_over_imported(JobHistory *history, const JobEvent *event, Job *job,
                               EventResult *result, Error *error)
{
    Job draft = *job;
    job_set_billing_rate(&draft, (OptionalAmount){0});
    if (!job_edit_apply(history->site, &draft, &event->edit, error)) {
        return false;
    }
    result->changed = job_changes_record(history, job, job_change_with_all_terms(&draft), &draft);
    job->is_imported = false;
    lifecycle_change(history->site, job, &draft, job->submit_time);
    return true;
}

/* A repeated submission changes the job only if it names a later run, or the job was only
 * imported. */
static bool apply_repeat(Engine *engine, JobHistory *history, const JobEvent *event, Job *job,
                         EventResult *result, Error *error)
{
    bool takes_over = job->is_imported && strcmp(event->user, job_user(job)) == 0;
    bool names_later_run = amount_or(event->run_number, 1) > job->run_number;
    /* Checked first, so that a refusal leaves the job as it was. */
    if (takes_over && names_later_run && job_has_ended(job) &&
        !job_check_may_live_again(job, error)) {
        return false;
    }
    if (takes_over && !take_over_imported(history, event, job, result, error)) {
        return false;
    }
    if (!transition_apply(engine, history, event, job, result, error)) {
        return false;
    }
    if (!takes_over && !submission_matches(history->site, event, job)) {
        result->warning = "a job with this id is known and differs from this one; it was left as "
                          "it is. Report a change, or use another id";
    }
    return true;
}

/* During a sync, limits on submitted jobs are not checked. Jobs that are about to be closed as lost
 * would otherwise keep out the real ones. */
static bool check_owner(const Engine *engine, const JobEvent *event, const JobClass *job_class,
                        Error *error)
{
    const ShareNode *project = project_to_charge(engine, event->project);
    project = project != NULL && !project->entity.removed ? project : NULL;
    if (engine->site.settings.auto_create) {
        if (!name_check("project", event->project, error) ||
            !name_check("user", event->user, error)) {
            return false;
        }
    } else if ((project == NULL || name_find_present(&project->members, event->user) == NULL) &&
               membership_require(&engine->site, event->project, event->user, error) == NULL) {
        return false;
    }
    if (event->is_already_accepted) {
        return true;
    }
    return job_class_check_access(job_class, project, event->user, error) &&
           (event->cluster->sync_open ||
            limit_check_submission(&engine->site, project, event->user, job_class, NULL, error));
}

static bool check_may_displace(const JobEvent *event, const Job *live, int64_t submit_time,
                               Error *error)
{
    if (live != NULL && live->submit_time > submit_time && !event->is_already_accepted) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "id '%s' belongs to a live job that was submitted later, at %s; import the "
                    "earlier job, or report it as already accepted",
                    live->id, units_format_time(live->submit_time).text);
    }
    return true;
}

static Job *create_job(Engine *engine, const JobEvent *event, const Job *draft)
{
    ShareNode *project = project_to_charge(engine, event->project);
    if (project == NULL || project->entity.removed) {
        project = tree_ensure(engine, ENTITY_PROJECT, event->project, NULL);
    }
    Job *job = job_create(event->id);
    /* The id may begin in the struct's tail padding. */
    memcpy(job, draft, offsetof(Job, id));
    job->manager_wait = manager_wait_copy(draft->manager_wait);
    job->value = value_curve_copy(draft->value);
    job->duration = distribution_copy(draft->duration);
    job->membership = tree_ensure(engine, ENTITY_MEMBERSHIP, event->user, project);
    job->serial = ++engine->site.last_serial;
    return job;
}

/* Of two jobs with one id, the earlier counts as lost until its end is reported. */
static void admit(Site *site, JobHistory *history, Job *job, Job *live)
{
    if (live != NULL && live->submit_time > job->submit_time) {
        job->state = JOB_LOST;
        job->end_time = live->submit_time;
        changes_retire_job(&site->changes, job);
    } else {
        if (live != NULL) {
            job_history_end(history, live, OUTCOME_LOST, job_presumed_end(live, job->submit_time));
        }
        lifecycle_admit(site, job);
    }
    changes_note_job(&site->changes, job);
}

bool submission_apply(Engine *engine, JobHistory *history, const JobEvent *event, Job **job,
                      EventResult *result, Error *error)
{
    if (is_repeat(&engine->site, event, *job)) {
        return apply_repeat(engine, history, event, *job, result, error);
    }
    int64_t submit_time = amount_or(event->submit_time, engine->site.now);
    Job draft = {
        .state = JOB_PENDING,
        .cluster = event->cluster,
        .submit_time = submit_time,
        .run_number = amount_or(event->run_number, 1),
        .waiting_since = submit_time,
        .priority = PRIORITY_DEFAULT,
        .held = event->held,
    };
    Job *live = job_find(event->cluster, event->id);
    if (!edit_and_check(&engine->site, event, &draft, NULL, error) ||
        !check_owner(engine, event, draft.job_class, error) ||
        !check_may_displace(event, live, submit_time, error)) {
        return false;
    }
    *job = create_job(engine, event, &draft);
    admit(&engine->site, history, *job, live);
    result->changed = true;
    return true;
}
