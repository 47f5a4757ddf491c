#include "lib/engine/plan/plan.h"

#include "lib/engine/plan/planner.h"
#include "lib/engine/queue/limit_types.h"

/* The beginning of a plan */

static Order *order_for(Planner *planner, const Partition *partition)
{
    const Policy *policy = partition->settings.policy;
    Order *order = planner->orders.items;
    Order *end = order + planner->order_count;
    while (order < end && (order->domain != partition->domain || order->policy != policy)) {
        order++;
    }
    if (order == end) {
        planner->order_count++;
        order_reset(order, partition->domain, policy);
    }
    return order;
}

static void add_partition(Planner *planner, const Partition *partition, PlanKind kind)
{
    PartitionPlan *part = &planner->parts.items[planner->part_count++];
    bool is_pool = !partition_has_nodes(partition);
    part->kind = kind;
    part->reservations_left = partition->settings.reservations;
    part->last_reserved_time = planner->now;
    part->passed_over = false;
    part->filter = (Filter){
        .partition = partition,
        .now = planner->now,
        .planned = &planner->planned,
        .profile = is_pool ? &part->profile : NULL,
        .node_fit = resource_requests_count(partition->requests) > 0 ? planner->node_fit : NULL,
        .scratch = part->filter.scratch,
    };
    part->walk = (Walk){partition, .filter = kind == PLAN_OFFERS ? &part->filter : NULL};
    part->order = order_for(planner, partition);
    order_add_partition(part->order, &part->walk);
    if (is_pool) {
        profile_begin(&part->profile, partition, planner->now);
    }
}

/* Sizes the arrays first, so that pointers into them stay valid. */
static void prepare_memory(Planner *planner, const Site *site, const Partition *partition)
{
    size_t count = 0;
    bool has_nodes = false;
    for (const Partition *at = partition->first_planned; at != NULL; at = at->next_planned) {
        has_nodes = has_nodes || partition_has_nodes(at) ||
                    resource_requests_count(at->requests) > 0 || at->pooled.kind != NULL ||
                    at->cluster->pooled.kind != NULL;
        if (++count > planner->parts.count) {
            ARRAY_PUSH(planner->parts, (PartitionPlan){0});
            ARRAY_PUSH(planner->orders, (Order){0});
        }
    }
    planner->part_count = 0;
    planner->order_count = 0;
    planner->node_fit = has_nodes ? site->node_fit : NULL;
    if (has_nodes) {
        node_fit_begin(site->node_fit, site, partition->cluster);
    }
}

void plan_begin(Planner *planner, const Site *site, const Partition *partition, PlanKind kind)
{
    planner->now = site->now;
    planner->passed_over = false;
    planner->yields_all = false;
    planner->over_limit.count = 0;
    planned_totals_begin(&planner->planned, site);
    prepare_memory(planner, site, partition);
    for (const Partition *at = partition->first_planned; at != NULL; at = at->next_planned) {
        if (at == partition) {
            planner->own = &planner->parts.items[planner->part_count];
        }
        /* Of the other partitions, only the jobs that take something matter. */
        add_partition(planner, at, at == partition || kind == PLAN_PROJECTED ? kind : PLAN_OFFERS);
    }
    for (size_t i = 0; i < planner->order_count; i++) {
        order_begin(&planner->orders.items[i], site);
    }
}

void plan_begin_together(Planner *planner, const Site *site, const Partition *partition)
{
    plan_begin(planner, site, partition, PLAN_OFFERS);
    planner->yields_all = true;
}

/* What may still start */

/* A job that starts after another has been passed over is a backfill. */
static bool backfill_is_forbidden(const PartitionPlan *part)
{
    return part->passed_over && !part->walk.partition->settings.backfill_enabled;
}

/* Without backfill, no job may overtake one that waits. The exception is a project whose booking
 * holds now: a job that waits for the booking to end must not keep the project out of it. */
static bool backfill_is_forbidden_for(const Planner *planner, const PartitionPlan *part,
                                      const ShareNode *membership)
{
    if (!backfill_is_forbidden(part)) {
        return false;
    }
    return part->filter.profile != NULL
               ? !profile_has_booking_for(&part->profile, membership)
               : !node_fit_has_booking_for(planner->node_fit, part->walk.partition, membership);
}

static const Fit *fit_in(const Planner *planner, PartitionPlan *part, const ShareNode *membership)
{
    if (backfill_is_forbidden_for(planner, part, membership)) {
        return NULL;
    }
    return part->filter.profile != NULL ? profile_fit(&part->profile, membership) : fit_boundless();
}

const Fit *plan_fit(Planner *planner, const ShareNode *membership)
{
    return fit_in(planner, planner->own, membership);
}

static bool may_start_more(const Planner *planner, const PartitionPlan *part)
{
    if (part->filter.profile == NULL) {
        return !backfill_is_forbidden(part) || node_fit_has_project_bookings(planner->node_fit);
    }
    return profile_free_now(&part->profile)->of[RESOURCE_CORES] > 0 &&
           (!backfill_is_forbidden(part) || part->profile.booked.any_is_in_force);
}

/* Once the reservations are made, only jobs that fit now can still be offered, so the index is
 * asked for just those. */
static void prepare_order(const Planner *planner, PartitionPlan *part)
{
    Filter *filter = &part->filter;
    if (part->reservations_left > 0 || part->kind == PLAN_PROJECTED || filter->is_closed) {
        return;
    }
    if (part->kind == PLAN_OFFERS && part->passed_over) {
        filter->is_closed = !may_start_more(planner, part);
        /* The order of a closed partition is of no more use, unless others share it. */
        if (filter->is_closed ? planner->part_count > 1 : !filter->only_fitting) {
            filter->only_fitting = true;
            order_narrow(part->order);
        }
    }
    if (!filter->is_closed && !part->walk.by_length &&
        settings_backfill_by_length(&part->walk.partition->settings)) {
        order_by_length(part->order, &part->walk);
    }
}

static PartitionPlan *part_of(const Candidate *candidate)
{
    return (PartitionPlan *)cursor_of_head(candidate)->walk;
}

/* Decisions */

/* For a job that `fit` does not admit: the booking at the first step that is too small. */
static const Booking *find_booking(const Job *job, const Fit *fit, int64_t now)
{
    const FitStep *step = fit->items;
    while (step + 1 < fit->items + fit->count && resources_fit(&job->shape.size, &step->bound)) {
        step++;
    }
    return booking_in_the_way(job->partition, job->membership, (Span){now, now + step->after + 1},
                              resources_lacking(&job->shape.size, &step->bound));
}

static bool fits_now(const Planner *planner, PartitionPlan *part, const Demand *demand,
                     const Job *job)
{
    const Fit *fit = fit_in(planner, part, job->membership);
    return fit != NULL && fit_admits(fit, &job->shape) &&
           (demand->request == NULL || node_fit_now(planner->node_fit, demand));
}

static Misfit explain_in_pool(Profile *profile, const Job *job)
{
    Resource lacking = resources_lacking(&job->shape.size, profile_free_now(profile));
    if (lacking != RESOURCE_COUNT) {
        return (Misfit){REASON_RESOURCES, .lacking = resource_name(lacking)};
    }
    if (!fit_admits(&profile->fit, &job->shape)) {
        return (Misfit){.reason = REASON_RESERVATION};
    }
    const Fit *fit = profile_fit(profile, job->membership);
    return fit_admits(fit, &job->shape)
               ? (Misfit){0}
               : (Misfit){REASON_BOOKING, .booking = find_booking(job, fit, profile->now)};
}

/* A lack of resources is named first, and a booking last. Reason lists them in that order. */
static void explain_wait(const Planner *planner, PartitionPlan *part, const Demand *demand,
                         Decision *decision)
{
    const Job *job = decision->job;
    Misfit misfit =
        part->filter.profile != NULL ? explain_in_pool(&part->profile, job) : (Misfit){0};
    if (demand->request != NULL && misfit.reason != REASON_RESOURCES &&
        !node_fit_now(planner->node_fit, demand)) {
        Misfit on_nodes = node_fit_explain(planner->node_fit, demand);
        misfit =
            misfit.reason == REASON_NONE || on_nodes.reason < misfit.reason ? on_nodes : misfit;
    }
    if (misfit.reason != REASON_RESOURCES &&
        backfill_is_forbidden_for(planner, part, job->membership)) {
        misfit = (Misfit){.reason = REASON_BACKFILL_OFF};
    }
    decision->reason = misfit.reason;
    decision->lacking = misfit.lacking;
    decision->booking = misfit.booking;
}

/* The earliest time at which the job fits both the pool and the nodes or named resources. */
static int64_t earliest_start(const Planner *planner, PartitionPlan *part, const Demand *demand,
                              const Job *job)
{
    /* Without backfill no job overtakes another, so reserved times follow the queue. */
    bool in_order = !job->partition->settings.backfill_enabled;
    int64_t start = in_order ? part->last_reserved_time : planner->now;
    if (part->filter.profile == NULL) {
        return node_fit_earliest(planner->node_fit, demand, start);
    }
    for (;;) {
        int64_t in_pool = profile_earliest_start(&part->profile, job, start);
        start = demand->request ? node_fit_earliest(planner->node_fit, demand, in_pool) : in_pool;
        if (start == in_pool) {
            return start;
        }
    }
}

/* Takes over the placement, which may be NULL. */
static void take(Planner *planner, PartitionPlan *part, Decision *decision, int64_t start,
                 Placement *placement)
{
    planner->over_limit.count = 0;
    decision->start_time = start;
    decision->placement = placement;
    if (part->filter.profile != NULL) {
        profile_take(&part->profile, decision->job, start);
    }
    if (placement != NULL) {
        node_fit_take(planner->node_fit, decision->job, start, placement);
    }
}

static void block_by_limit(Decision *decision, LimitCheck check)
{
    decision->action = ACTION_BLOCKED;
    decision->reason = check.reason;
    decision->limit_check = check;
    decision->lacking = NULL;
    decision->booking = NULL;
}

/* What a job holds may be more than it asks for, or of types that it did not name. So its limits
 * are checked again once it is placed. If they refuse it, this blocks it and returns false. */
static bool take_within_limits(Planner *planner, PartitionPlan *part, const Demand *demand,
                               Decision *decision, int64_t start)
{
    const Job *job = decision->job;
    Placement *placement = NULL;
    LimitCheck check = {0};
    if (demand->request != NULL) {
        placement = node_fit_place(planner->node_fit, demand, start);
        check = limit_check_start(job, placement, &planner->planned);
    }
    if (check.reason != REASON_NONE) {
        block_by_limit(decision, check);
        placement_free(placement);
        return false;
    }
    take(planner, part, decision, start, placement);
    return true;
}

/* Finding the earliest time is costly, and a job array would repeat it for each of its jobs. */
static const LimitCheck *find_over_limit(const Planner *planner, const Job *job)
{
    for (size_t i = planner->over_limit.count; i > 0; i--) {
        const Decision *earlier = &planner->over_limit.items[i - 1];
        const Job *other = earlier->job;
        if (job_request(other) == job_request(job) && other->membership == job->membership &&
            other->job_class == job->job_class &&
            other->shape.time_limit == job->shape.time_limit) {
            return &earlier->limit_check;
        }
    }
    return NULL;
}

static void reserve(Planner *planner, PartitionPlan *part, const Demand *demand, Decision *decision)
{
    const LimitCheck *known = find_over_limit(planner, decision->job);
    if (known != NULL) {
        block_by_limit(decision, *known);
        return;
    }
    int64_t start = earliest_start(planner, part, demand, decision->job);
    if (!take_within_limits(planner, part, demand, decision, start)) {
        ARRAY_PUSH(planner->over_limit, *decision);
        return;
    }
    decision->action = ACTION_RESERVED;
    part->last_reserved_time = start;
    part->reservations_left--;
}

static void pass_over(Planner *planner, PartitionPlan *part, const Demand *demand,
                      Decision *decision)
{
    if (part->reservations_left > 0 || part->kind != PLAN_OFFERS) {
        explain_wait(planner, part, demand, decision);
    }
    decision->action = ACTION_WAITING;
    if (part->reservations_left > 0) {
        reserve(planner, part, demand, decision);
    }
    if (decision->action != ACTION_BLOCKED) {
        planner->passed_over = true;
        part->passed_over = true;
    }
}

/* Sets the reason, and returns whether there is one. Limits may narrow the demand's types. */
static bool is_blocked(Planner *planner, PartitionPlan *part, Demand *demand, Decision *decision)
{
    const Job *job = decision->job;
    int64_t now = planner->now;
    decision->limit_check = job->position.blocked ? limit_check_job(job, now)
                                                  : limit_check_start(job, NULL, &planner->planned);
    if (demand->request != NULL && !job->position.blocked &&
        decision->limit_check.reason == REASON_NONE) {
        decision->limit_check = limit_types_narrow(job, &planner->planned, &demand->request);
    }
    decision->reason =
        job->position.blocked ? job_blocking_reason(job, now) : decision->limit_check.reason;
    if (decision->reason != REASON_NONE) {
        return true;
    }
    if (job_is_blocked_by_bookings(job, now)) {
        FitStep unbooked = {.bound = booking_resources_left(job->partition, job->membership, now)};
        decision->booking = find_booking(job, &(Fit){.items = &unbooked, .count = 1}, now);
        decision->reason = REASON_BOOKING;
    } else if (demand->request != NULL) {
        decision->booking = node_fit_blocking_booking(planner->node_fit, demand);
        decision->reason = decision->booking != NULL ? REASON_BOOKING : REASON_NONE;
        part->filter.skips_booked |= decision->booking != NULL;
    }
    return decision->reason != REASON_NONE;
}

/* The index knows only the limits on the common resources. So where other limits may be why a job
 * gets no offer, the jobs like it in its subqueue are skipped: a user may have a million. */
static void skip_like(const PartitionPlan *part, const Candidate *refused)
{
    if (part->kind == PLAN_OFFERS && refused->job->membership->applied_limits->count > 0) {
        cursor_skip_like_head((Cursor *)cursor_of_head(refused));
    }
}

/* Returns what the job is charged. */
static int64_t decide(Planner *planner, const Candidate *best, Decision *decision)
{
    PartitionPlan *part = part_of(best);
    const Job *job = decision->job;
    Demand demand = demand_of_job(job);
    if (is_blocked(planner, part, &demand, decision)) {
        decision->action = part->kind == PLAN_PROJECTED ? ACTION_NONE : ACTION_BLOCKED;
        skip_like(part, best);
        return 0;
    }
    if (part->kind == PLAN_PROJECTED) {
        return job_charge(job);
    }
    /* The rule for starts and backfills alike: the job must not delay a reservation. */
    if (!fits_now(planner, part, &demand, job)) {
        pass_over(planner, part, &demand, decision);
        if (decision->action == ACTION_WAITING) {
            skip_like(part, best);
        }
        return 0;
    }
    if (!take_within_limits(planner, part, &demand, decision, planner->now)) {
        return 0;
    }
    decision->action = planner->passed_over ? ACTION_BACKFILL : ACTION_START;
    planned_totals_add_start(&planner->planned, job, decision->placement);
    return job_charge_on(job, decision->placement);
}

/* Whose turn it is */

/* For the best jobs of partitions that no policy compares. */
static bool goes_first(const Job *a, const Job *b)
{
    if (a->partition->spec.tier != b->partition->spec.tier) {
        return a->partition->spec.tier > b->partition->spec.tier;
    }
    if (a->expedited != b->expedited) {
        return a->expedited;
    }
    if (!a->expedited && a->position.exhausted != b->position.exhausted) {
        return b->position.exhausted;
    }
    if (!a->expedited && a->job_class->spec.tier != b->job_class->spec.tier) {
        return a->job_class->spec.tier > b->job_class->spec.tier;
    }
    return a->submit_time != b->submit_time ? a->submit_time < b->submit_time
                                            : a->serial < b->serial;
}

/* Whether the job's turn would change nothing in the plan, whenever it came. */
static bool changes_nothing(Planner *planner, const Candidate *candidate)
{
    PartitionPlan *part = part_of(candidate);
    Demand demand = demand_of_job(candidate->job);
    return is_blocked(planner, part, &demand, &(Decision){.job = candidate->job}) ||
           (part->passed_over && part->reservations_left == 0 &&
            !fits_now(planner, part, &demand, candidate->job));
}

/* The best job of any partition, or NULL if no decision that was asked for can follow. */
static const Candidate *best_of_all(Planner *planner)
{
    for (size_t i = 0; i < planner->part_count; i++) {
        prepare_order(planner, &planner->parts.items[i]);
    }
    if (planner->own->filter.is_closed && (!planner->yields_all || planner->part_count == 1)) {
        return NULL;
    }
    const Candidate *best = NULL;
    for (size_t i = 0; i < planner->order_count; i++) {
        const Candidate *head = order_best(&planner->orders.items[i]);
        /* A plan of offers skips most such jobs. If they competed with the other heads, it would
         * differ from the plan of the whole queue. */
        if (head != NULL && planner->order_count > 1 && changes_nothing(planner, head)) {
            return head;
        }
        best = best == NULL || (head != NULL && goes_first(head->job, best->job)) ? head : best;
    }
    return best;
}

void plan_take_turn(Planner *planner, const Candidate *best, Decision *decision)
{
    PartitionPlan *part = part_of(best);
    *decision = (Decision){
        .job = best->job,
        .is_appraised = best->is_appraised,
        .appraisal = best->appraisal,
    };
    order_take(part->order, decide(planner, best, decision));
}

const Candidate *plan_peek(Planner *planner)
{
    for (;;) {
        const Candidate *best = best_of_all(planner);
        if (best == NULL || planner->yields_all || part_of(best) == planner->own) {
            return best;
        }
        Decision of_other;
        plan_take_turn(planner, best, &of_other);
    }
}

bool plan_next(Planner *planner, Decision *decision)
{
    do {
        const Candidate *best = plan_peek(planner);
        if (best == NULL) {
            return false;
        }
        plan_take_turn(planner, best, decision);
    } while (planner->own->kind == PLAN_OFFERS &&
             (decision->action == ACTION_WAITING || decision->action == ACTION_BLOCKED));
    return true;
}

bool plan_may_start_any(const Partition *partition)
{
    if (partition_has_nodes(partition)) {
        return partition->queue->root.ready_count > 0;
    }
    FitStep free_now = {.bound = partition_available(partition)};
    resources_add(&free_now.bound, &partition->in_use, -1);
    Fit fit = {.items = &free_now, .count = 1};
    Branch *top = free_now.bound.of[RESOURCE_CORES] > 0 ? partition->queue->root.children : NULL;
    while (top != NULL && !branch_has_fit(top, &fit)) {
        top = top->next;
    }
    return top != NULL;
}

void planner_free(Planner *planner)
{
    ARRAY_FOREACH(PartitionPlan, part, planner->parts) {
        profile_free(&part->profile);
        ARRAY_FREE(part->filter.scratch);
    }
    ARRAY_FOREACH(Order, order, planner->orders) {
        order_free(order);
    }
    ARRAY_FREE(planner->parts);
    ARRAY_FREE(planner->orders);
    planned_totals_free(&planner->planned);
    ARRAY_FREE(planner->over_limit);
}

/* How long a plan takes */

enum {
    QUICK_REQUESTS_MAX = 100000,
    QUICK_SWEPT_MAX = 2000000, /* nodes and running jobs, over all reservations on nodes */
    /* the cost of reservations grows with the square of their number */
    QUICK_RESERVATIONS_MAX = 500,
    QUICK_BOOKINGS_MAX = 100,
    QUICK_LISTED_JOBS_MAX = 5000,
    QUICK_LOSS_TERMS_MAX = 50000,
    QUICK_RERANKINGS_MAX = 200000,
};

/* The most jobs that the plan charges. */
static int64_t charge_bound(const Partition *partition, PlanKind kind, int64_t listed)
{
    if (kind == PLAN_PROJECTED) {
        return listed;
    }
    int64_t free_cores =
        partition_available(partition).of[RESOURCE_CORES] - partition->in_use.of[RESOURCE_CORES];
    return amount_min(free_cores, (int64_t)partition->queue->root.ready_count);
}

static bool partition_is_slow(const Partition *partition, PlanKind kind, int64_t listed)
{
    const Settings *settings = &partition->settings;
    const Queue *queue = partition->queue;
    bool is_projected = kind == PLAN_PROJECTED;
    int64_t reservations = amount_min(settings->reservations, (int64_t)queue->root.ready_count);
    if (!is_projected &&
        (reservations > QUICK_RESERVATIONS_MAX || partition->bookings.count > QUICK_BOOKINGS_MAX)) {
        return true;
    }
    int64_t swept = partition->spec.capacity.of[RESOURCE_NODES] + partition->jobs.running;
    if (!is_projected && partition_has_nodes(partition) && reservations * swept > QUICK_SWEPT_MAX) {
        return true;
    }
    if (resource_requests_count(partition->requests) > QUICK_REQUESTS_MAX) {
        return true;
    }
    bool appraises = settings_appraise_jobs(settings);
    size_t loss_terms =
        queue->loss_terms + queue->default_curve_bins * settings->default_fall_count;
    if (appraises && loss_terms > QUICK_LOSS_TERMS_MAX) {
        return true;
    }
    bool lists_lengths =
        !is_projected && settings_backfill_by_length(settings) && !settings_index_lengths(settings);
    if ((appraises || lists_lengths) && queue->root.job_count > QUICK_LISTED_JOBS_MAX) {
        return true;
    }
    return policy_reranks_siblings(settings->policy) &&
           amount_multiply(charge_bound(partition, kind, listed), (int64_t)queue->part_count) >
               QUICK_RERANKINGS_MAX;
}

bool plan_is_slow(const Partition *partition, PlanKind kind, int64_t listed)
{
    const Partition *at = partition->first_planned;
    while (at != NULL && !partition_is_slow(at, kind, listed)) {
        at = at->next_planned;
    }
    return at != NULL;
}
