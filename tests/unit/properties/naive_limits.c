#include "tests/unit/properties/naive_limits.h"
#include "lib/engine/queue/limit_check.h"

static bool is_in_scope(const LimitScope *scope, const Job *job)
{
    return (scope->project == NULL || share_node_is_within(job->membership, scope->project)) &&
           (scope->user[0] == '\0' || strcmp(scope->user, job->membership->entity.name) == 0) &&
           (scope->job_class == NULL || scope->job_class == job->job_class);
}

int64_t naive_longest_time(const Engine *engine, const Job *job)
{
    int64_t longest = TIME_NEVER;
    for (size_t i = 0; i < engine_site(engine)->limits.count; i++) {
        const Limits *limits = engine_site(engine)->limits.items[i];
        if (is_in_scope(&limits->scope, job) && limits->most[LIMIT_JOB_TIME].given) {
            longest = amount_min(longest, limits->most[LIMIT_JOB_TIME].value);
        }
    }
    return longest;
}

static void count_beside(const LimitScope *scope, const Job *job, const Job *other, int64_t *sums)
{
    bool same_user = strcmp(job->membership->entity.name, other->membership->entity.name) == 0;
    if (is_in_scope(scope, other) && (same_user || !scope->each_user)) {
        sums[LIMIT_RUNNING_JOBS]++;
        sums[LIMIT_CORES] += other->state != JOB_SUSPENDED ? other->shape.size.of[0] : 0;
        sums[LIMIT_GPUS] += other->shape.size.of[RESOURCE_GPUS];
    }
}

static bool is_exceeded(const Limits *limits, const Job *job, int64_t time_limit,
                        const StartedJobs *starts)
{
    const int64_t *size = job->shape.size.of;
    const int64_t asked[LIMIT_KIND_COUNT] = {1,       0,       size[0], size[1],   size[0],
                                             size[1], size[2], size[3], time_limit};
    int64_t sums[LIMIT_KIND_COUNT] = {0};
    for (const Job *other = job->cluster->jobs.first; other != NULL; other = other->next) {
        if (job_is_started(other)) {
            count_beside(&limits->scope, job, other, sums);
        }
    }
    for (size_t i = 0; i < starts->count; i++) {
        count_beside(&limits->scope, job, starts->items[i], sums);
    }
    for (int kind = 0; kind < LIMIT_KIND_COUNT; kind++) {
        OptionalAmount most = limits->most[kind];
        if (most.given && asked[kind] > 0 && asked[kind] + sums[kind] > most.value) {
            return true;
        }
    }
    return false;
}

unsigned naive_limit_reasons(const Engine *engine, const Job *job, int64_t time_limit,
                             const StartedJobs *starts)
{
    unsigned reasons = 0;
    for (size_t i = 0; i < engine_site(engine)->limits.count; i++) {
        const Limits *limits = engine_site(engine)->limits.items[i];
        if (is_in_scope(&limits->scope, job)) {
            reasons |= limits->suspended ? 1U << REASON_SUSPENDED : 0;
            reasons |=
                engine_now(engine) < limits->dates.from ? 1U << REASON_PROJECT_NOT_STARTED : 0;
            reasons |= engine_now(engine) >= limits->dates.until ? 1U << REASON_PROJECT_ENDED : 0;
            reasons |= is_exceeded(limits, job, time_limit, starts) ? 1U << REASON_LIMIT : 0;
        }
    }
    return reasons;
}

typedef struct {
    const Job *job;
    const Intervals *taken;
    int resource;
    int64_t time;
    int64_t withheld;
} Question;

/* NULL gives the downtime. */
static int64_t booked_for(const Question *question, const ShareNode *project)
{
    const Partition *partition = question->job->partition;
    int64_t sum = 0;
    for (size_t i = 0; i < partition->bookings.count; i++) {
        const Booking *booking = &partition->bookings.items[i];
        if (booking->project == project && booking->span.from <= question->time &&
            question->time < booking->span.until) {
            const Resources *size = booking->is_whole ? &partition->spec.capacity : &booking->size;
            sum += size->of[question->resource];
        }
    }
    return sum;
}

/* What the jobs beneath the node use beyond the bookings at and beneath it. */
static int64_t overflow_of(Question *question, const ShareNode *node)
{
    int64_t used = 0;
    for (size_t i = 0; !share_node_is_project(node) && i < question->taken->count; i++) {
        const Interval *interval = &question->taken->items[i];
        bool holds = interval->from <= question->time && question->time < interval->until;
        used += holds && interval->membership == node ? interval->size.of[question->resource] : 0;
    }
    for (size_t i = 0; i < node->children.count; i++) {
        used += overflow_of(question, node->children.items[i]);
    }
    int64_t booked = booked_for(question, node);
    if (!share_node_is_within(question->job->membership, node)) {
        question->withheld += amount_max(booked - used, 0);
    }
    return amount_max(used - booked, 0);
}

int64_t naive_withheld(const Engine *engine, const Job *job, const Intervals *taken, int resource,
                       int64_t time)
{
    Question question = {job, taken, resource, time, 0};
    for (size_t i = 0;
         job->partition->bookings.count > 0 && i < engine_site(engine)->top_projects.count; i++) {
        overflow_of(&question, engine_site(engine)->top_projects.items[i]);
    }
    return question.withheld + booked_for(&question, NULL);
}

bool naive_has_booking_now(const Engine *engine, const Job *job)
{
    const Bookings *bookings = &job->partition->bookings;
    for (size_t i = 0; i < bookings->count; i++) {
        const Booking *booking = &bookings->items[i];
        if (booking->project != NULL && share_node_is_within(job->membership, booking->project) &&
            booking->span.from <= engine_now(engine) && engine_now(engine) < booking->span.until) {
            return true;
        }
    }
    return false;
}
