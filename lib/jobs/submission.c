#include "lib/jobs/submission.h"

#include "lib/engine.h"
#include "lib/jobs/lifecycle.h"
#include "lib/jobs/transitions.h"
#include "lib/limits/excess.h"
#include "lib/tree/tree.h"

static bool is_repeat(const Engine *engine, const JobEvent *event, const Job *known)
{
    if (known == NULL) {
        return false;
    }
    if (event->submit_time.given || !job_has_ended(known)) {
        return true;
    }
    return engine->now <= amount_max(known->end_time, known->submit_time);
}

static bool describes(const Engine *engine, const JobEvent *event, const Job *job)
{
    Job draft = *job;
    Error unused;
    return strcmp(event->user, job->membership->entity.name) == 0 &&
           strcmp(event->project, job->membership->parent->entity.name) == 0 &&
           job_edit_apply(engine, &draft, &event->edit, &unused) && job_edit_is_same(&draft, job);
}

/* A repeat is news only if it names a later run. */
static bool apply_repeat(Engine *engine, const JobEvent *event, Job *job, EventResult *result,
                         Error *error)
{
    if (!transition_apply(engine, event, job, &result->changed, error)) {
        return false;
    }
    if (!describes(engine, event, job)) {
        result->warning = "a job with this id is known and differs from this one; it was left as "
                          "it is. Report a change, or use another id";
    }
    return true;
}

/* During a sync, jobs that are about to be closed as lost must not crowd out the real ones. */
static bool check_owner(const Engine *engine, const JobEvent *event, const JobClass *job_class,
                        Error *error)
{
    if (engine->settings.auto_create) {
        if (!name_check("project", event->project, error) ||
            !name_check("user", event->user, error)) {
            return false;
        }
    } else if (membership_require(engine, event->project, event->user, error) == NULL) {
        return false;
    }
    if (event->is_already_accepted) {
        return true;
    }
    const Node *project = name_find_present(&engine->nodes.names, event->project);
    return job_class_check_access(job_class, project, event->user, error) &&
           (event->cluster->sync_open ||
            excess_check_submission(engine, project, event->user, job_class, NULL, error));
}

/* For a name that check_owner has passed. */
static Node *ensure_node(Engine *engine, EntityKind kind, const char *name, Node *parent)
{
    Node *node = name_find_present(parent != NULL ? &parent->members : &engine->nodes.names, name);
    Error unused;
    return node != NULL ? node : tree_add(engine, kind, name, parent, &(AccountEdit){0}, &unused);
}

static bool check_may_displace(const Job *live, int64_t submit_time, Error *error)
{
    if (live != NULL && live->submit_time > submit_time) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "id '%s' belongs to a live job that was submitted later, at %s; report the "
                    "earlier job once that one has ended",
                    live->id, units_format_time(live->submit_time).text);
    }
    return true;
}

static Job *admit_new_job(Engine *engine, const JobEvent *event, const Job *draft)
{
    Node *project = ensure_node(engine, ENTITY_PROJECT, event->project, NULL);
    Job *job = job_create(event->id);
    /* The id may begin in the struct's tail padding. */
    memcpy(job, draft, offsetof(Job, id));
    job->value = value_curve_copy(draft->value);
    job->duration = distribution_copy(draft->duration);
    job->membership = ensure_node(engine, ENTITY_MEMBERSHIP, event->user, project);
    job->serial = ++engine->last_serial;
    lifecycle_admit(engine, job);
    changes_note_job(&engine->changes, job);
    return job;
}

bool submission_apply(Engine *engine, const JobEvent *event, Job **job, EventResult *result,
                      Error *error)
{
    if (is_repeat(engine, event, *job)) {
        return apply_repeat(engine, event, *job, result, error);
    }
    int64_t submit_time = amount_or(event->submit_time, engine->now);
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
    if (!job_edit_apply(engine, &draft, &event->edit, error) ||
        !check_owner(engine, event, draft.job_class, error) ||
        !check_may_displace(live, submit_time, error)) {
        return false;
    }
    if (live != NULL) {
        lifecycle_displace(engine, live, submit_time);
    }
    *job = admit_new_job(engine, event, &draft);
    result->changed = true;
    return true;
}
