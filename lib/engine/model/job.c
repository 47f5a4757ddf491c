#include "lib/engine/model/job.h"

#include <inttypes.h>

static int compare_serials(const void *a, const void *b)
{
    return amount_compare((*(Job *const *)a)->serial, (*(Job *const *)b)->serial);
}

void job_list_sort(JobList *jobs)
{
    ARRAY_SORT(*jobs, compare_serials);
}

ManagerWait *manager_wait_create(const char *reason, int64_t expected_start)
{
    if (!text_is_given(reason)) {
        return NULL;
    }
    size_t size = strlen(reason) + 1;
    ManagerWait *wait = memory_new(1, sizeof(*wait) + size);
    wait->expected_start = expected_start;
    memcpy(wait->reason, reason, size);
    return wait;
}

ManagerWait *manager_wait_copy(const ManagerWait *wait)
{
    return wait != NULL ? manager_wait_create(wait->reason, wait->expected_start) : NULL;
}

Job *job_create(const char *id)
{
    size_t id_size = strlen(id) + 1;
    Job *job = memory_new(1, sizeof(Job) + id_size);
    memcpy(job->id, id, id_size);
    return job;
}

void job_free(Job *job)
{
    if (job != NULL) {
        run_free(job->run);
        free(job->manager_wait);
        free(job->value);
        free(job->duration);
        free(job);
    }
}

Job *job_find(const Cluster *cluster, const char *id)
{
    return job_table_find(&cluster->jobs, id);
}

int64_t job_running_charge(const Job *job)
{
    return width_usage(job->run->width, job->shape.time_limit);
}

Resources job_held_resources(const Job *job)
{
    const Placement *placement = job->run != NULL ? job->run->placement : NULL;
    bool is_on_nodes = placement != NULL && placement->nodes.count > 0;
    Resources held = is_on_nodes ? placement_size(placement) : job->shape.size;
    if (job->state == JOB_SUSPENDED) {
        held.of[RESOURCE_CORES] = 0;
    }
    return held;
}

bool id_has_parts(const char *id)
{
    size_t digits = strspn(id, "0123456789");
    return digits > 0 && (id[digits] == '_' || id[digits] == '+');
}

int64_t job_presumed_end(const Job *job, int64_t time)
{
    if (job->state != JOB_RUNNING) {
        return time;
    }
    return amount_min(time, run_time_of_limit(job->run, job->shape.time_limit));
}

void run_describe_as_job(Run *run)
{
    const Job *job = run->job;
    const Requirements *wanted = requirements_or_none(job->requirements);
    run->partition = job->partition;
    run->job_class = job->job_class;
    run->shape = job->shape;
    resource_list_free(&run->resources);
    run->resources = resource_list_copy(&wanted->resources);
    run->exclusive = wanted->exclusive;
}

Run *run_draft(const Run *run)
{
    Run *draft = run_copy(run);
    if (run_is_open(run)) {
        run_describe_as_job(draft);
    }
    return draft;
}

int64_t job_assumed_end(const Job *job, int64_t now)
{
    int64_t end = job->state == JOB_SUSPENDED
                      ? now + job->shape.time_limit - run_seconds(job->run, now)
                      : run_time_of_limit(job->run, job->shape.time_limit);
    return end > now ? end : now + OVERRUN_SECONDS;
}

bool job_is_blocked_by_bookings(const Job *job, int64_t now)
{
    if (job->partition->bookings.count == 0 || partition_has_nodes(job->partition)) {
        return false;
    }
    Resources bound = booking_resources_left(job->partition, job->membership, now);
    return !resources_fit(&job->shape.size, &bound);
}

static bool is_kept_back(const Job *job)
{
    return job->held || job->manager_wait != NULL;
}

int64_t job_waited(const Job *job, int64_t time)
{
    int64_t eligible_since = amount_max(job->waiting_since, job->not_before);
    return job->waited + (is_kept_back(job) ? 0 : amount_max(time - eligible_since, 0));
}

int64_t job_max_wait_time(const Job *job)
{
    int64_t max_wait = job->partition->settings.max_wait;
    if (max_wait == SETTING_OFF) {
        return TIME_NEVER;
    }
    if (job->waited >= max_wait) {
        return 0;
    }
    int64_t eligible_since = amount_max(job->waiting_since, job->not_before);
    return is_kept_back(job) ? TIME_NEVER : eligible_since + max_wait - job->waited;
}

int64_t job_overdue_time(const Job *job)
{
    return job_is_overdue_or_expedited(job) || job->position.exhausted ? TIME_NEVER
                                                                       : job_max_wait_time(job);
}

const char *job_state_name(JobState state)
{
    static const char *const names[] = {
        [JOB_PENDING] = "pending",   [JOB_RUNNING] = "running",     [JOB_SUSPENDED] = "suspended",
        [JOB_FINISHED] = "finished", [JOB_CANCELLED] = "cancelled", [JOB_LOST] = "lost",
        [JOB_REQUEUED] = "requeued",
    };
    return names[state];
}

bool job_edit_parse(JobEdit *edit, const char *value, const char *duration, Error *error)
{
    edit->sets_value = text_is_given(value);
    edit->sets_duration = text_is_given(duration);
    if (edit->sets_value && !value_curve_parse(value, &edit->value, error)) {
        return FAIL_IN(error, "the value");
    }
    if (edit->sets_duration && !distribution_parse(duration, &edit->duration, error)) {
        return FAIL_IN(error, "the duration");
    }
    return true;
}

bool job_edit_set_manager_wait(JobEdit *edit, const char *reason, int64_t expected_start,
                               Error *error)
{
    if (strlen(reason) > MANAGER_REASON_LENGTH_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "what the job waits for may have %d bytes; shorten it",
                    MANAGER_REASON_LENGTH_MAX);
    }
    if (expected_start < 0 || expected_start > TIME_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the expected start %" PRId64 " is out of range; give epoch seconds",
                    expected_start);
    }
    if (expected_start != 0 && !text_is_given(reason)) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "an expected start needs a cause; also say what the job waits for");
    }
    edit->sets_manager_wait = true;
    edit->manager_wait = manager_wait_create(reason, expected_start);
    return true;
}

bool job_edit_drops_gpus(const JobEdit *edit)
{
    return !edit->size[RESOURCE_GPUS].given &&
           resource_list_has_related(&edit->dropped_resources, GPU_NAME);
}

void job_edit_free(JobEdit *edit)
{
    resource_list_free(&edit->resources);
    resource_list_free(&edit->dropped_resources);
    free(edit->manager_wait);
    free(edit->value);
    free(edit->duration);
}

bool job_edit_parse_billing_rate(JobEdit *edit, const char *text, Error *error)
{
    edit->sets_billing_rate = text_is_given(text);
    if (!edit->sets_billing_rate || strcmp(text, "none") == 0) {
        return true;
    }
    return billing_parse_stated(text, &edit->billing_rate, error) ||
           FAIL_IN(error, "the billing rate");
}
