#include "lib/engine/commands/billing_terms.h"
#include "lib/engine/commands/corrections.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/job_edit.h"
#include "lib/engine/commands/lifecycle.h"
#include "lib/engine/commands/share_tree.h"
#include "lib/engine/commands/transitions.h"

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

static bool describes(const Site *site, const JobEvent *event, const Job *job)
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
    result->changed = job_changes_record(history, job, job_change_to(&draft), &draft);
    job->is_imported = false;
    lifecycle_change(history->site, job, &draft, job->submit_time);
    return true;
}

/* A repeated submission changes the job only if it names a later run, or the job was only
 * imported. */
static bool apply_repeat(JobHistory *history, const JobEvent *event, Job *job, EventResult *result,
                         Error *error)
{
    bool takes_over = job->is_imported && strcmp(event->user, job_user(job)) == 0;
    bool names_later_run = amount_or(event->run_number, 1) > job->run_number;
    /* Checked first, so that a refusal leaves the job as it was. */
    if (takes_over && names_later_run && job_has_ended(job) &&
        !transition_check_may_return(job, error)) {
        return false;
    }
    if (takes_over && !take_over_imported(history, event, job, result, error)) {
        return false;
    }
    bool changed = false;
    if (!transition_apply(history, event, job, &changed, error)) {
        return false;
    }
    result->changed = result->changed || changed;
    if (!takes_over && !describes(history->site, event, job)) {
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

/* Finds or adds a node whose name check_owner has passed. */
static ShareNode *ensure_node(Engine *engine, EntityKind kind, const char *name, ShareNode *parent)
{
    ShareNode *node = name_find_present(
        parent != NULL ? &parent->members : &engine->site.share_nodes.names, name);
    Error unused;
    return node != NULL ? node : tree_add(engine, kind, name, parent, &(AccountEdit){0}, &unused);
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
        project = ensure_node(engine, ENTITY_PROJECT, event->project, NULL);
    }
    Job *job = job_create(event->id);
    /* The id may begin in the struct's tail padding. */
    memcpy(job, draft, offsetof(Job, id));
    job->value = value_curve_copy(draft->value);
    job->duration = distribution_copy(draft->duration);
    job->membership = ensure_node(engine, ENTITY_MEMBERSHIP, event->user, project);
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
        return apply_repeat(history, event, *job, result, error);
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
    if (!job_edit_apply(&engine->site, &draft, &event->edit, error) ||
        !check_owner(engine, event, draft.job_class, error) ||
        !check_may_displace(event, live, submit_time, error)) {
        return false;
    }
    *job = create_job(engine, event, &draft);
    admit(&engine->site, history, *job, live);
    result->changed = true;
    return true;
}
