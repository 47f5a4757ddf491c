#include "lib/engine/commands/job_edit.h"

#include <inttypes.h>

#include "lib/engine/commands/requirements_edit.h"
#include "lib/engine/queue/limit_check.h"

/* A new size removes the job's rate unless the edit gives one, since that rate was for the old
 * size. */
static bool edit_size(Job *draft, const JobEdit *edit, Error *error)
{
    Resources before = draft->shape.size;
    if (job_edit_drops_gpus(edit)) {
        const ResourceList *named = &requirements_or_none(draft->requirements)->resources;
        int64_t *gpus = &draft->shape.size.of[RESOURCE_GPUS];
        *gpus = amount_max(*gpus - resource_list_total(named, GPU_NAME), 0);
    }
    if (!resources_edit(&draft->shape.size, edit->size, error)) {
        return false;
    }
    if (edit->sets_billing_rate || memcmp(&before, &draft->shape.size, sizeof(before)) != 0) {
        job_set_billing_rate(draft, edit->billing_rate);
    }
    return true;
}

static bool edit_partition(const Site *site, Job *draft, const char *name, Error *error)
{
    if (draft->partition != NULL && !text_is_given(name)) {
        return true;
    }
    Partition *partition = partition_resolve_in(site, draft->cluster, name, error);
    if (partition == NULL) {
        return false;
    }
    if (job_is_started(draft) && partition != draft->partition) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "a job that has started stays in its partition; requeue it first");
    }
    draft->partition = partition;
    return true;
}

static bool edit_class(const Site *site, Job *draft, const char *name, Error *error)
{
    if (draft->job_class == NULL || text_is_given(name)) {
        draft->job_class = name_resolve(&site->classes.names, ENTITY_CLASS, name, error);
    }
    return draft->job_class != NULL;
}

static bool edit_ordering(Job *draft, const JobEdit *edit, Error *error)
{
    int64_t priority = amount_or(edit->priority, draft->priority);
    if (priority < 0 || priority > PRIORITY_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "priority must be from 0 to %d, not %" PRId64,
                    PRIORITY_MAX, priority);
    }
    draft->priority = (uint8_t)priority;
    draft->not_before = amount_or(edit->not_before, draft->not_before);
    if (draft->not_before < 0 || draft->not_before > TIME_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the not-before time %" PRId64 " is out of range; give epoch seconds",
                    draft->not_before);
    }
    return true;
}

static bool edit_time_limit(Job *draft, OptionalAmount time_limit, Error *error)
{
    if (time_limit.given) {
        if (!time_limit_check(time_limit.value, error)) {
            return false;
        }
        draft->has_own_limit = time_limit.value > 0;
        draft->shape.time_limit = time_limit.value;
    }
    if (time_limit.given || !job_is_started(draft)) {
        draft->shape.time_limit = job_effective_limit(draft);
    }
    return true;
}

static bool edit_estimates(Job *draft, const JobEdit *edit, Error *error)
{
    draft->value = edit->sets_value ? edit->value : draft->value;
    draft->duration = edit->sets_duration ? edit->duration : draft->duration;
    draft->work_done = amount_or(edit->work_done, draft->work_done);
    if (draft->work_done < 0 || draft->work_done > DURATION_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the work done, %" PRId64 " s, is out of range; give from 0 to 100 years",
                    draft->work_done);
    }
    return true;
}

/* A wait that is reported after the job's start is out of date. */
static void edit_manager_wait(Job *draft, const JobEdit *edit)
{
    if (edit->sets_manager_wait && draft->state == JOB_PENDING) {
        draft->manager_wait = edit->manager_wait;
    }
}

static bool check_charge(const Job *draft, Error *error)
{
    int64_t charge = job_is_started(draft) ? job_running_charge(draft) : job_charge(draft);
    if (charge == INT64_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the job's charge would overflow 64 bits; give a smaller size or time limit");
    }
    return true;
}

bool job_edit_apply(const Site *site, Job *draft, const JobEdit *edit, Error *error)
{
    edit_manager_wait(draft, edit);
    return edit_partition(site, draft, edit->partition, error) &&
           edit_class(site, draft, edit->job_class, error) && edit_size(draft, edit, error) &&
           requirements_edit_apply(site, draft, edit, error) && edit_ordering(draft, edit, error) &&
           edit_time_limit(draft, edit->time_limit, error) && edit_estimates(draft, edit, error) &&
           check_charge(draft, error);
}

void job_edit_copy(Job *job, const Job *edited)
{
    job->job_class = edited->job_class;
    job->partition = edited->partition;
    job->shape = edited->shape;
    job->requirements = edited->requirements;
    job->has_own_limit = edited->has_own_limit;
    job->priority = edited->priority;
    job->not_before = edited->not_before;
    job->work_done = edited->work_done;
    job_set_billing_rate(job, job_billing_rate(edited));

    /* `edited` may borrow these three from the job itself, so copy them before freeing. */
    ValueCurve *value = value_curve_copy(edited->value);
    Distribution *duration = distribution_copy(edited->duration);
    ManagerWait *manager_wait = manager_wait_copy(edited->manager_wait);
    free(job->manager_wait);
    free(job->value);
    free(job->duration);
    job->manager_wait = manager_wait;
    job->value = value;
    job->duration = duration;
}

static bool is_same_text(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

static bool is_same_wait(const ManagerWait *a, const ManagerWait *b)
{
    if (a == NULL || b == NULL) {
        return a == b;
    }
    return a->expected_start == b->expected_start && strcmp(a->reason, b->reason) == 0;
}

bool job_edit_is_same(const Job *a, const Job *b)
{
    return a->partition == b->partition && a->job_class == b->job_class &&
           memcmp(&a->shape, &b->shape, sizeof(Shape)) == 0 && a->requirements == b->requirements &&
           is_same_wait(a->manager_wait, b->manager_wait) && a->has_own_limit == b->has_own_limit &&
           a->priority == b->priority && a->not_before == b->not_before &&
           a->work_done == b->work_done && a->has_billing_rate == b->has_billing_rate &&
           a->billing_rate == b->billing_rate &&
           is_same_text(value_curve_text(a->value), value_curve_text(b->value)) &&
           is_same_text(distribution_text(a->duration), distribution_text(b->duration));
}
