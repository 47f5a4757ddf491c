#include "tests/unit/properties/naive_plan.h"

#include "tests/unit/properties/naive_exhaustion.h"
#include "tests/unit/properties/naive_fit.h"
#include "tests/unit/properties/naive_limits.h"
#include "tests/unit/properties/naive_order.h"

enum {
    ASSUMED_OVERRUN = 60
};

typedef struct {
    int64_t reservations_made;
    int64_t last_reserved_time;
    bool passed_over;
} NaivePartition;

typedef struct {
    const Engine *engine;
    int64_t now;
    bool is_projected;
    ARRAY(NaiveOrder) orders;
    NaivePartition *partitions; /* by id */
    NaiveFit *fit;
    StartedJobs starts;
    bool passed_over; /* in any partition */
} Naive;

static int64_t longest_allowed(const Job *job)
{
    int64_t of_class = job->job_class->spec.max_time;
    int64_t of_partition = job->partition->spec.max_time;
    return amount_min(of_class > 0 ? of_class : TIME_NEVER,
                      of_partition > 0 ? of_partition : TIME_NEVER);
}

static void add_pending(NaiveOrder *order, const Job *job, int64_t waited, bool exhausted)
{
    int64_t max_wait = job->partition->settings.max_wait;
    NaiveJob candidate = {
        .job = job,
        .limit = job->has_own_limit
                     ? job->shape.time_limit
                     : amount_min(longest_allowed(job), naive_longest_time(order->engine, job)),
        .exhausted = exhausted,
        .overdue = !exhausted && max_wait != SETTING_OFF && waited >= max_wait,
        .depth = share_node_depth(job->membership),
    };
    if (candidate.limit == TIME_NEVER) {
        candidate.limit = SECONDS_PER_YEAR;
    }
    candidate.path = memory_new(candidate.depth, sizeof(int64_t));
    size_t level = candidate.depth;
    for (const ShareNode *node = job->membership; node != NULL; node = node->parent) {
        candidate.path[--level] = node->entity.id;
    }
    ARRAY_PUSH(order->queue, candidate);
}

static NaiveOrder *order_for(Naive *naive, const Partition *partition)
{
    for (size_t i = 0; i < naive->orders.count; i++) {
        NaiveOrder *order = &naive->orders.items[i];
        if (order->domain == partition->domain && order->policy == partition->settings.policy) {
            return order;
        }
    }
    ARRAY_PUSH(naive->orders, naive_order_begin(naive->engine, partition));
    return &naive->orders.items[naive->orders.count - 1];
}

static void add_partition(Naive *naive, const Partition *partition, const Stopwatch *stopwatches)
{
    NaiveOrder *order = order_for(naive, partition);
    bool *exhausted = naive_exhaustion(naive->engine, partition, stopwatches);
    for (const Job *job = partition->cluster->jobs.first; job != NULL; job = job->next) {
        if (job->partition == partition && job->state == JOB_PENDING) {
            add_pending(order, job, stopwatches[job->serial].waited,
                        exhausted[job->membership->entity.id]);
        }
    }
    free(exhausted);
    naive->partitions[partition->entity.id].last_reserved_time = naive->now;
}

static bool has_reservations_left(const Naive *naive, const Partition *partition)
{
    return naive->partitions[partition->entity.id].reservations_made !=
           partition->settings.reservations;
}

static bool fits_this_second(const Naive *naive, const NaiveDemand *demand, Counting counting)
{
    return naive_fits(naive->fit, demand, (Span){naive->now, naive->now + 1}, counting);
}

static unsigned blocking_reasons(const Naive *naive, const NaiveJob *candidate,
                                 const NaiveDemand *demand)
{
    const Job *job = candidate->job;
    bool blocks = job->partition->domain->settings.when_exhausted == EXHAUSTED_BLOCK;
    unsigned reasons = blocks && candidate->exhausted ? 1U << REASON_EXHAUSTED : 0;
    reasons |= job->held ? 1U << REASON_HELD : 0;
    reasons |= job->manager_wait != NULL ? 1U << REASON_MANAGER : 0;
    reasons |= job->not_before > naive->now ? 1U << REASON_NOT_BEFORE : 0;
    reasons |= candidate->limit > longest_allowed(job) ? 1U << REASON_TIME_LIMIT : 0;
    reasons |= naive_limit_reasons(naive->engine, (StartedJob){job, NULL}, candidate->limit,
                                   &naive->starts);
    if (!fits_this_second(naive, demand, COUNT_NOTHING)) {
        reasons |= 1U << REASON_TOO_LARGE;
    } else if (!fits_this_second(naive, demand, COUNT_UNAVAILABLE)) {
        reasons |= 1U << REASON_UNAVAILABLE;
    } else if (!fits_this_second(naive, demand, COUNT_BOOKINGS)) {
        reasons |= 1U << REASON_BOOKING;
    }
    return reasons;
}

/* Starts or reserves the job, unless what it would then hold is over a limit. */
static NaiveDecision occupy(Naive *naive, const NaiveJob *candidate, const NaiveDemand *demand,
                            NaiveDecision decision)
{
    const Job *job = candidate->job;
    Placement *placement = naive_place(naive->fit, demand, decision.start_time);
    unsigned reasons = naive_limit_reasons(naive->engine, (StartedJob){job, placement},
                                           candidate->limit, &naive->starts);
    if (reasons != 0) {
        placement_free(placement);
        return (NaiveDecision){job, ACTION_BLOCKED, .reasons = reasons};
    }
    naive_take(naive->fit, job, placement,
               (Span){decision.start_time, decision.start_time + candidate->limit});
    decision.placement = placement;
    return decision;
}

static bool may_overtake(const Naive *naive, const Job *job)
{
    return job->partition->settings.backfill_enabled || naive_has_booking_now(job, naive->now);
}

static NaiveDecision start_or_reserve(Naive *naive, const NaiveJob *candidate,
                                      const NaiveDemand *demand)
{
    const Job *job = candidate->job;
    const NaivePartition *partition = &naive->partitions[job->partition->entity.id];
    bool backfills = job->partition->settings.backfill_enabled;
    bool may_start = !partition->passed_over || may_overtake(naive, job);
    Span span = {naive->now, naive->now + candidate->limit};
    if (may_start && naive_fits(naive->fit, demand, span, COUNT_ALL)) {
        Action action = naive->passed_over ? ACTION_BACKFILL : ACTION_START;
        return occupy(naive, candidate, demand,
                      (NaiveDecision){job, action, naive->now, 1U << REASON_NONE, NULL});
    }
    Reason reason = may_start ? REASON_RESERVATION : REASON_BACKFILL_OFF;
    if (may_start && naive_fits(naive->fit, demand, span, COUNT_JOBS)) {
        reason = REASON_BOOKING;
    } else if (!fits_this_second(naive, demand, COUNT_JOBS)) {
        reason = REASON_RESOURCES;
    }
    if (!has_reservations_left(naive, job->partition)) {
        return (NaiveDecision){job, ACTION_WAITING, .reasons = 1U << reason};
    }
    int64_t start = naive_earliest_start(naive->fit, demand,
                                         backfills ? naive->now : partition->last_reserved_time);
    return occupy(naive, candidate, demand,
                  (NaiveDecision){job, ACTION_RESERVED, start, 1U << reason, NULL});
}

static void note_decision(Naive *naive, const NaiveDecision *decision)
{
    NaivePartition *partition = &naive->partitions[decision->job->partition->entity.id];
    if (action_starts(decision->action)) {
        StartedJob started = {decision->job, decision->placement};
        ARRAY_PUSH(naive->starts, started);
    } else if (decision->action != ACTION_BLOCKED) {
        naive->passed_over = true;
        partition->passed_over = true;
    }
    if (decision->action == ACTION_RESERVED) {
        partition->reservations_made++;
        partition->last_reserved_time = decision->start_time;
    }
}

static NaiveDecision decide(Naive *naive, NaiveOrder *order, const NaiveJob *candidate)
{
    NaiveDemand *demand = naive_demand_create(naive->fit, candidate->job, candidate->limit);
    NaiveDecision decision = {candidate->job,
                              .reasons = blocking_reasons(naive, candidate, demand)};
    if (decision.reasons != 0) {
        decision.action = naive->is_projected ? ACTION_NONE : ACTION_BLOCKED;
    } else if (naive->is_projected) {
        decision.reasons = 1U << REASON_NONE;
    } else {
        decision = start_or_reserve(naive, candidate, demand);
        note_decision(naive, &decision);
    }
    if (decision.reasons == 1U << REASON_NONE) {
        naive_charge(order, candidate, decision.placement);
    }
    naive_demand_free(demand);
    return decision;
}

/* A job that is blocked, or can only wait, holds up nobody. */
static bool changes_nothing(const Naive *naive, const NaiveJob *candidate)
{
    const Job *job = candidate->job;
    NaiveDemand *demand = naive_demand_create(naive->fit, job, candidate->limit);
    Span span = {naive->now, naive->now + candidate->limit};
    bool is_inert =
        blocking_reasons(naive, candidate, demand) != 0 ||
        (naive->partitions[job->partition->entity.id].passed_over &&
         !has_reservations_left(naive, job->partition) &&
         !(may_overtake(naive, job) && naive_fits(naive->fit, demand, span, COUNT_ALL)));
    naive_demand_free(demand);
    return is_inert;
}

/* Returns the job's order, or NULL if no job is left. */
static NaiveOrder *take_best(Naive *naive, NaiveJob *taken)
{
    NaiveOrder *best_order = NULL;
    NaiveJob *best = NULL;
    for (size_t i = 0; i < naive->orders.count; i++) {
        NaiveOrder *order = &naive->orders.items[i];
        for (size_t j = 0; j < order->queue.count; j++) {
            const Partition *partition = order->queue.items[j].job->partition;
            order->queue.items[j].by_length =
                !naive->is_projected && partition->settings.backfill_enabled &&
                partition->settings.backfill_order != BACKFILL_BY_POLICY &&
                !has_reservations_left(naive, partition);
        }
        NaiveJob *head = naive_best(order);
        bool goes_at_once = head != NULL && naive->orders.count > 1 && changes_nothing(naive, head);
        if (head != NULL && (goes_at_once || best == NULL || naive_head_goes_before(head, best))) {
            best = head;
            best_order = order;
        }
        if (goes_at_once) {
            break;
        }
    }
    if (best != NULL) {
        *taken = *best;
        *best = best_order->queue.items[--best_order->queue.count];
    }
    return best_order;
}

static void prepare_order(const Naive *naive, NaiveOrder *order)
{
    for (size_t i = 0; i < order->queue.count; i++) {
        NaiveJob *candidate = &order->queue.items[i];
        NaiveDemand *demand = naive_demand_create(naive->fit, candidate->job, candidate->limit);
        candidate->blocked = blocking_reasons(naive, candidate, demand) != 0;
        naive_demand_free(demand);
    }
    naive_prepare(order);
}

static void read_site(Naive *naive, const Partition *partition, const Stopwatch *stopwatches)
{
    const Site *site = engine_site(naive->engine);
    naive->partitions = memory_new(site->partitions.all.count + 1, sizeof(NaivePartition));
    naive->fit = naive_fit_create(site, partition->cluster);
    for (const Job *job = partition->cluster->jobs.first; job != NULL; job = job->next) {
        if (job_is_started(job)) {
            int64_t left = job->shape.time_limit - stopwatches[job->serial].ran;
            naive_fit_add_started(naive->fit, job,
                                  naive->now + (left > 0 ? left : ASSUMED_OVERRUN));
        }
    }
    REGISTRY_FOREACH(const Partition, other, &site->partitions) {
        if (naive_are_planned_together(site, partition, other)) {
            add_partition(naive, other, stopwatches);
        }
    }
    for (size_t i = 0; i < naive->orders.count; i++) {
        prepare_order(naive, &naive->orders.items[i]);
    }
}

NaivePlan naive_plan(const Engine *engine, const Partition *partition, const Stopwatch *stopwatches,
                     bool projected)
{
    Naive naive = {engine, engine_now(engine), .is_projected = projected};
    read_site(&naive, partition, stopwatches);
    NaivePlan plan = {0};
    NaiveJob best;
    for (NaiveOrder *order; (order = take_best(&naive, &best)) != NULL;) {
        ARRAY_PUSH(plan, decide(&naive, order, &best));
        free(best.path);
    }
    for (size_t i = 0; i < naive.orders.count; i++) {
        naive_order_free(&naive.orders.items[i]);
    }
    ARRAY_FREE(naive.orders);
    ARRAY_FREE(naive.starts);
    naive_fit_free(naive.fit);
    free(naive.partitions);
    return plan;
}

void naive_plan_free(NaivePlan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        placement_free(plan->items[i].placement);
    }
    ARRAY_FREE(*plan);
}
