#include "lib/engine/queue/live_jobs.h"

#include <utlist.h>

#include "lib/engine/fairshare/account.h"
#include "lib/engine/fairshare/policy.h"
#include "lib/engine/ledger/ledger_private.h"
#include "lib/engine/model/billing_bound.h"
#include "lib/engine/queue/limit_check.h"
#include "lib/engine/queue/queue.h"
#include "lib/engine/queue/timeline.h"

enum {
    PREFETCH_DISTANCE = 4, /* jobs */
};

static void count_job(Job *job, int64_t change)
{
    JobCounts *counts[] = {&job->membership->jobs, &job->partition->jobs, &job->job_class->jobs};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (job->state == JOB_PENDING) {
            counts[i]->pending += change;
        } else {
            counts[i]->running += change;
        }
    }
    for (size_t i = 0; i < job->membership->applied_limits->count; i++) {
        applied_limits_count_job(&job->membership->applied_limits->items[i], job, change);
    }
}

static void count_resources(const Site *site, const Job *job, int64_t times)
{
    Resources held = job_held_resources(job);
    resources_add(&job->partition->in_use, &held, times);
    if (job->state == JOB_RUNNING && !partition_has_nodes(job->partition)) {
        int64_t end = run_time_of_limit(job->run, job->shape.time_limit);
        timeline_add(job->partition->releases, end, &held, times);
    }
    if (job->run->placement != NULL) {
        node_use_count(&site->queues->node_use, job, times);
    }
}

static QueuePosition choose_position(const Job *job, int64_t now)
{
    const Settings *settings = &job->partition->settings;
    bool honours_priority = settings->policy->honours_priority && settings->within_user == NULL;
    const ResourceRequest *request =
        resource_request_of(job->partition, &job->shape.size, job->requirements);
    QueuePosition position = {
        .request = request != NULL ? request->number : 0,
        .precedence = honours_priority ? job->priority : PRIORITY_DEFAULT,
        .blocked = job_blocking_reason(job, now) != REASON_NONE,
        .exhausted = exhaustion_applies(job->membership, job->partition->domain),
        .by_length = settings_index_lengths(settings),
    };
    position.length = position.by_length ? queue_length(job) : 0;
    if (job->expedited) {
        position.precedence = PRECEDENCE_EXPEDITED;
    } else if (!position.exhausted && job_max_wait_time(job) <= now) {
        position.precedence = PRECEDENCE_OVERDUE;
    }
    return position;
}

/* When a pending job's position next changes just because time passes. */
static int64_t next_position_change(const Job *job, int64_t now)
{
    bool awaits_not_before = !job->held && job->not_before > now;
    return amount_min(awaits_not_before ? job->not_before : job_overdue_time(job),
                      limit_check_next_date(job, now));
}

void live_jobs_insert(Site *site, Job *job)
{
    count_job(job, 1);
    if (job->state == JOB_PENDING) {
        job->shape.time_limit = job_effective_limit(job);
        queue_insert(job->partition->queue, job, choose_position(job, site->now));
        timers_set(&site->queues->timers, job, next_position_change(job, site->now));
    } else {
        count_resources(site, job, 1);
        if (job->state == JOB_SUSPENDED) {
            DL_PREPEND(job->partition->runs, job->run);
        } else {
            DL_APPEND(job->partition->runs, job->run);
        }
        accrual_add(job->run, site->now);
        decayed_usage_set_running(job, true);
    }
}

void live_jobs_remove(Site *site, Job *job)
{
    count_job(job, -1);
    if (job->state == JOB_PENDING) {
        queue_remove(job->partition->queue, job);
        timers_set(&site->queues->timers, job, TIME_NEVER);
    } else {
        count_resources(site, job, -1);
        DL_DELETE(job->partition->runs, job->run);
        accrual_remove(job->run);
        decayed_usage_set_running(job, false);
    }
}

static bool is_in_position(const Job *job, int64_t now)
{
    QueuePosition position = choose_position(job, now);
    return position.request == job->position.request &&
           position.precedence == job->position.precedence &&
           position.blocked == job->position.blocked &&
           position.exhausted == job->position.exhausted &&
           position.by_length == job->position.by_length &&
           position.length == job->position.length &&
           job_effective_limit(job) == job->shape.time_limit;
}

void live_jobs_refresh_job(Site *site, Job *job)
{
    if (is_in_position(job, site->now)) {
        timers_set(&site->queues->timers, job, next_position_change(job, site->now));
        return;
    }
    if (job_effective_limit(job) != job->shape.time_limit) {
        changes_note_job(&site->changes, job);
    }
    live_jobs_remove(site, job);
    live_jobs_insert(site, job);
}

void live_jobs_refresh_partition(Site *site, const Partition *partition)
{
    resource_requests_forget_rates(partition->requests);
    for (Job *job = partition->cluster->jobs.first; job != NULL; job = job->next) {
        if (job->partition == partition && job->state == JOB_PENDING) {
            live_jobs_refresh_job(site, job);
        }
    }
}

void live_jobs_refresh_all(Site *site)
{
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        live_jobs_refresh_partition(site, at);
    }
}

/* Lists the jobs beneath the branch. Unless `bound` is NULL, it skips branches whose jobs all fit
 * it. */
static void list_branch(const Branch *branch, const Resources *bound, JobList *jobs)
{
    if (bound != NULL && resources_fit(&branch->largest, bound)) {
        return;
    }
    for (Subqueue *subqueue = branch->subqueues; subqueue != NULL; subqueue = subqueue->next) {
        IndexKey key = INDEX_KEY_FIRST;
        size_t steps = 0;
        for (Job *job = NULL; (job = job_index_next(&subqueue->by_policy, &key, NULL, &steps));) {
            ARRAY_PUSH(*jobs, job);
        }
    }
    for (const Branch *child = branch->children; child != NULL; child = child->next) {
        list_branch(child, bound, jobs);
    }
}

static JobList pending_beneath(const Site *site, const ShareNode *node)
{
    JobList jobs = {0};
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        const Branch *branch = queue_branch(at->queue, node);
        if (branch != NULL) {
            list_branch(branch, NULL, &jobs);
        }
    }
    return jobs;
}

static void refresh_and_free(Site *site, JobList jobs)
{
    for (size_t i = 0; i < jobs.count; i++) {
        live_jobs_refresh_job(site, jobs.items[i]);
    }
    ARRAY_FREE(jobs);
}

void live_jobs_refresh_beneath(Site *site, const ShareNode *node)
{
    refresh_and_free(site, pending_beneath(site, node));
}

void live_jobs_refresh_larger(Site *site, const Partition *partition, const Resources *bound)
{
    JobList jobs = {0};
    list_branch(&partition->queue->root, bound, &jobs);
    refresh_and_free(site, jobs);
}

static void list_admitted(const Branch *branch, const Fit *fit, JobList *jobs)
{
    for (Subqueue *subqueue = branch->subqueues; subqueue != NULL; subqueue = subqueue->next) {
        IndexKey key = INDEX_KEY_FIRST;
        size_t steps = 0;
        for (Job *job = NULL; (job = job_index_next(&subqueue->by_policy, &key, fit, &steps));) {
            ARRAY_PUSH(*jobs, job);
        }
    }
    for (const Branch *child = branch->children; child != NULL; child = child->next) {
        list_admitted(child, fit, jobs);
    }
}

static void refresh_requests(Site *site, const Partition *partition,
                             const ResourceRequestList *requests)
{
    int64_t *longest = memory_new(partition->requests->all.count, sizeof(*longest));
    ShapeFilter shapes = {.longest = longest};
    for (size_t i = 0; i < requests->count; i++) {
        longest[requests->items[i]->number] = DURATION_MAX;
        ARRAY_FOREACH(const LimitCount, limit, requests->items[i]->limits) {
            shape_mask_set(&shapes.mask, limit->bit, true);
        }
    }
    Fit fit = *fit_boundless();
    fit.shapes = &shapes;
    JobList jobs = {0};
    list_admitted(&partition->queue->root, &fit, &jobs);
    free(longest);
    refresh_and_free(site, jobs);
}

void live_jobs_follow_nodes(Site *site, const Cluster *cluster, bool kinds_changed)
{
    site_follow_nodes(site);
    REGISTRY_FOREACH(const Partition, at, &site->partitions) {
        ResourceRequestList changed = {0};
        if (at->cluster == cluster) {
            resource_requests_refresh(at, kinds_changed, &changed);
        }
        if (changed.count > 0) {
            refresh_requests(site, at, &changed);
        }
        ARRAY_FREE(changed);
    }
}

JobList live_jobs_remove_beneath(Site *site, const ShareNode *node)
{
    JobList jobs = pending_beneath(site, node);
    OPEN_RUN_FOREACH(run, site, NULL) {
        if (share_node_is_within(run->job->membership, node)) {
            ARRAY_PUSH(jobs, run->job);
        }
    }
    for (size_t i = 0; i < jobs.count; i++) {
        live_jobs_remove(site, jobs.items[i]);
    }
    return jobs;
}

/* Pending jobs are inserted one membership at a time, so that the membership's part of the queue
 * stays in the processor's cache. */
void live_jobs_insert_all(Site *site, JobList *jobs)
{
    size_t node_count = site->share_nodes.all.count;
    JobList *by_node = memory_new(node_count, sizeof(*by_node));
    for (size_t i = 0; i < jobs->count; i++) {
        Job *job = jobs->items[i];
        if (job->state == JOB_PENDING) {
            ARRAY_PUSH(by_node[job->membership->entity.id - 1], job);
        } else {
            live_jobs_insert(site, job);
        }
    }
    ARRAY_FREE(*jobs);
    for (JobList *own = by_node; own < by_node + node_count; own++) {
        for (size_t i = 0; i < own->count; i++) {
            if (i + PREFETCH_DISTANCE < own->count) {
                job_prefetch(own->items[i + PREFETCH_DISTANCE]);
            }
            live_jobs_insert(site, own->items[i]);
        }
        ARRAY_FREE(*own);
    }
    free(by_node);
}
