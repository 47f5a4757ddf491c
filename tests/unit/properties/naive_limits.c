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

static Resources held_by(StartedJob started)
{
    bool has_nodes = started.placement != NULL && started.placement->nodes.count > 0;
    Resources held = has_nodes ? placement_size(started.placement) : started.job->shape.size;
    held.of[RESOURCE_CORES] *= started.job->state != JOB_SUSPENDED;
    return held;
}

static void count_beside(const LimitScope *scope, const Job *job, StartedJob other, int64_t *sums)
{
    bool same_user = strcmp(job_user(job), job_user(other.job)) == 0;
    if (is_in_scope(scope, other.job) && (same_user || !scope->each_user)) {
        Resources held = held_by(other);
        sums[LIMIT_RUNNING_JOBS]++;
        sums[LIMIT_CORES] += held.of[RESOURCE_CORES];
        sums[LIMIT_GPUS] += held.of[RESOURCE_GPUS];
    }
}

static bool is_exceeded(const Limits *limits, StartedJob start, int64_t time_limit,
                        const StartedJobs *starts)
{
    const Job *job = start.job;
    Resources held = held_by(start);
    Resources own = requirements_or_none(job->requirements)->exclusive ? held : job->shape.size;
    own.of[RESOURCE_NODES] = held.of[RESOURCE_NODES];
    const int64_t *size = own.of;
    const int64_t asked[LIMIT_KIND_COUNT] = {1,       0,       held.of[0], held.of[1], size[0],
                                             size[1], size[2], size[3],    time_limit};
    int64_t sums[LIMIT_KIND_COUNT] = {0};
    for (const Job *other = job->cluster->jobs.first; other != NULL; other = other->next) {
        if (job_is_started(other)) {
            count_beside(&limits->scope, job, (StartedJob){other, other->run->placement}, sums);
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

unsigned naive_limit_reasons(const Engine *engine, StartedJob start, int64_t time_limit,
                             const StartedJobs *starts)
{
    unsigned reasons = 0;
    for (size_t i = 0; i < engine_site(engine)->limits.count; i++) {
        const Limits *limits = engine_site(engine)->limits.items[i];
        if (is_in_scope(&limits->scope, start.job)) {
            reasons |= limits->suspended ? 1U << REASON_SUSPENDED : 0;
            reasons |=
                engine_now(engine) < limits->dates.from ? 1U << REASON_PROJECT_NOT_STARTED : 0;
            reasons |= engine_now(engine) >= limits->dates.until ? 1U << REASON_PROJECT_ENDED : 0;
            reasons |= is_exceeded(limits, start, time_limit, starts) ? 1U << REASON_LIMIT : 0;
        }
    }
    return reasons;
}
