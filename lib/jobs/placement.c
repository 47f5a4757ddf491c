#include "lib/jobs/placement.h"

#include "lib/engine.h"
#include "lib/ledger/exhaustion.h"
#include "lib/ledger/posting.h"
#include "lib/limits/excess.h"
#include "lib/policy/policy.h"
#include "lib/tree/decayed_usage.h"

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
    for (size_t i = 0; i < job->membership->covers.count; i++) {
        cover_count_job(&job->membership->covers.items[i], job, change);
    }
}

static Seat choose_seat(const Job *job, int64_t now)
{
    const Settings *settings = &job->partition->settings;
    bool honours_priority = settings->policy->honours_priority && settings->within_user == NULL;
    Seat seat = {
        .precedence = honours_priority ? job->priority : 0,
        .blocked = job_blocking_reason(job, now) != REASON_NONE,
        .exhausted = exhaustion_applies(job->membership, job->partition->domain),
        .by_length = settings_index_lengths(settings),
    };
    seat.length = seat.by_length ? queue_length(job) : 0;
    if (job->expedited) {
        seat.precedence = PRECEDENCE_EXPEDITED;
    } else if (!seat.exhausted && settings->max_wait != SETTING_OFF &&
               job_waited(job, now) >= settings->max_wait) {
        seat.precedence = PRECEDENCE_OVERDUE;
    }
    return seat;
}

static int64_t next_change_by_waiting(const Job *job, int64_t now)
{
    return !job->held && job->not_before > now ? job->not_before : job_overdue_time(job);
}

/* When the seat of a pending job next changes with nothing but time passing. */
static int64_t next_seat_change(const Job *job, int64_t now)
{
    return amount_min(next_change_by_waiting(job, now), excess_next_date(job, now));
}

void placement_place(Engine *engine, Job *job)
{
    count_job(job, 1);
    if (job->state == JOB_PENDING) {
        job->shape.time_limit = job_effective_limit(job);
        queue_insert(&job->partition->queue, job, choose_seat(job, engine->now));
        timers_set(&engine->timers, job, next_seat_change(job, engine->now));
    } else {
        releases_add(&job->partition->releases, job);
        accrual_add(job->run, engine->now);
        decayed_usage_set_running(job, true);
    }
}

void placement_withdraw(Engine *engine, Job *job)
{
    count_job(job, -1);
    if (job->state == JOB_PENDING) {
        queue_remove(&job->partition->queue, job);
        timers_set(&engine->timers, job, TIME_NEVER);
    } else {
        releases_remove(&job->partition->releases, job);
        accrual_remove(job->run);
        decayed_usage_set_running(job, false);
    }
}

static bool is_seated_right(const Job *job, int64_t now)
{
    Seat seat = choose_seat(job, now);
    return seat.precedence == job->seat.precedence && seat.blocked == job->seat.blocked &&
           seat.exhausted == job->seat.exhausted && seat.by_length == job->seat.by_length &&
           seat.length == job->seat.length && job_effective_limit(job) == job->shape.time_limit;
}

void placement_review_job(Engine *engine, Job *job)
{
    if (is_seated_right(job, engine->now)) {
        timers_set(&engine->timers, job, next_seat_change(job, engine->now));
        return;
    }
    if (job_effective_limit(job) != job->shape.time_limit) {
        changes_note_job(&engine->changes, job);
    }
    placement_withdraw(engine, job);
    placement_place(engine, job);
}

void placement_review(Engine *engine, const Partition *partition)
{
    for (Job *job = partition->cluster->jobs.first; job != NULL; job = job->next) {
        if (job->partition == partition && job->state == JOB_PENDING) {
            placement_review_job(engine, job);
        }
    }
}

void placement_review_all(Engine *engine)
{
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        placement_review(engine, at);
    }
}

/* Passes over branches whose jobs all fit `room`, unless that is NULL. */
static void list_branch(const Branch *branch, const Resources *room, JobList *jobs)
{
    if (room != NULL && resources_fit(&branch->largest, room)) {
        return;
    }
    for (Lane *lane = branch->lanes; lane != NULL; lane = lane->next) {
        IndexKey key = INDEX_KEY_FIRST;
        size_t steps = 0;
        for (Job *job = NULL; (job = job_index_next(&lane->by_policy, &key, NULL, &steps));) {
            ARRAY_PUSH(*jobs, job);
        }
    }
    for (const Branch *child = branch->children; child != NULL; child = child->next) {
        list_branch(child, room, jobs);
    }
}

static JobList pending_beneath(const Engine *engine, const Node *node)
{
    JobList jobs = {0};
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        const Branch *branch = queue_branch(&at->queue, node);
        if (branch != NULL) {
            list_branch(branch, NULL, &jobs);
        }
    }
    return jobs;
}

static void review_and_free(Engine *engine, JobList jobs)
{
    for (size_t i = 0; i < jobs.count; i++) {
        placement_review_job(engine, jobs.items[i]);
    }
    ARRAY_FREE(jobs);
}

void placement_review_beneath(Engine *engine, const Node *node)
{
    review_and_free(engine, pending_beneath(engine, node));
}

void placement_review_larger(Engine *engine, const Partition *partition, const Resources *room)
{
    JobList jobs = {0};
    list_branch(&partition->queue.root, room, &jobs);
    review_and_free(engine, jobs);
}

JobList placement_withdraw_beneath(Engine *engine, const Node *node)
{
    JobList jobs = pending_beneath(engine, node);
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        for (const Run *run = at->releases.runs; run != NULL; run = run->next) {
            if (node_is_within(run->job->membership, node)) {
                ARRAY_PUSH(jobs, run->job);
            }
        }
    }
    for (size_t i = 0; i < jobs.count; i++) {
        placement_withdraw(engine, jobs.items[i]);
    }
    return jobs;
}

/* Pending jobs go by membership, so that its part of the queue stays in the processor's cache. */
void placement_restore(Engine *engine, JobList *jobs)
{
    size_t node_count = engine->nodes.all.count;
    JobList *by_node = memory_new(node_count, sizeof(*by_node));
    for (size_t i = 0; i < jobs->count; i++) {
        Job *job = jobs->items[i];
        if (job->state == JOB_PENDING) {
            ARRAY_PUSH(by_node[job->membership->entity.id - 1], job);
        } else {
            placement_place(engine, job);
        }
    }
    ARRAY_FREE(*jobs);
    for (JobList *own = by_node; own < by_node + node_count; own++) {
        for (size_t i = 0; i < own->count; i++) {
            if (i + PREFETCH_DISTANCE < own->count) {
                job_prefetch(own->items[i + PREFETCH_DISTANCE]);
            }
            placement_place(engine, own->items[i]);
        }
        ARRAY_FREE(*own);
    }
    free(by_node);
}
