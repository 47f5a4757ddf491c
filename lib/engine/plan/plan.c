#include "lib/engine/plan/plan.h"

#include "lib/engine/plan/planner.h"

void plan_begin(Planner *planner, const Site *site, const Partition *partition, PlanKind kind)
{
    int64_t now = site->now;
    planner->settings = &partition->settings;
    planner->kind = kind;
    planner->reservations_left = partition->settings.reservations;
    planner->last_reserved_time = now;
    planner->passed_over = false;
    planned_totals_begin(&planner->planned, site);
    planner->filter.planned = &planner->planned;
    planner->filter.partition = partition;
    planner->filter.now = now;
    planner->filter.profile = NULL;
    order_begin(&planner->order, site, partition, kind == PLAN_OFFERS ? &planner->filter : NULL);
    profile_begin(&planner->profile, partition, now);
}

/* A job that starts after another has been passed over is a backfill. */
static bool backfill_is_forbidden(const Planner *planner)
{
    return planner->passed_over && !planner->settings->backfill_enabled;
}

/* Without backfill, no job may overtake one that waits. The exception is a project whose booking
 * holds now: a job that waits for the booking to end must not keep the project out of it. */
static bool backfill_is_forbidden_for(const Planner *planner, const ShareNode *membership)
{
    return backfill_is_forbidden(planner) &&
           !profile_has_booking_for(&planner->profile, membership);
}

const Fit *plan_fit(Planner *planner, const ShareNode *membership)
{
    return backfill_is_forbidden_for(planner, membership)
               ? NULL
               : profile_fit(&planner->profile, membership);
}

/* Once the reservations are made, only jobs that fit now can still be offered, so the index is
 * asked for just those. Returns false if no further job can get a decision. */
static bool prepare_order(Planner *planner)
{
    Order *order = &planner->order;
    if (planner->reservations_left > 0 || planner->kind == PLAN_PROJECTED) {
        return true;
    }
    bool only_fitting = planner->kind == PLAN_OFFERS && planner->passed_over;
    bool is_full = profile_free_now(&planner->profile)->of[RESOURCE_CORES] <= 0;
    bool is_forbidden = backfill_is_forbidden(planner) && !planner->profile.booked.any_is_in_force;
    if (only_fitting && (is_full || is_forbidden)) {
        return false;
    }
    if (only_fitting && planner->filter.profile == NULL) {
        planner->filter.profile = &planner->profile;
        order_narrow(order);
    }
    if (!order->walk.by_length && settings_backfill_by_length(planner->settings)) {
        order_by_length(order);
    }
    return true;
}

/* For a job that `fit` does not admit: the booking at the first step that is too small. */
static const Booking *find_booking(const Job *job, const Fit *fit, int64_t now)
{
    const FitStep *step = fit->items;
    while (resources_fit(&job->shape.size, &step->bound)) {
        step++;
    }
    return booking_in_the_way(job->partition, job->membership, (Span){now, now + step->after + 1},
                              resources_lacking(&job->shape.size, &step->bound));
}

static void explain_wait(Planner *planner, Decision *decision)
{
    const Job *job = decision->job;
    Profile *profile = &planner->profile;
    decision->lacking = resources_lacking(&job->shape.size, profile_free_now(profile));
    if (decision->lacking != RESOURCE_COUNT) {
        decision->reason = REASON_RESOURCES;
    } else if (backfill_is_forbidden_for(planner, job->membership)) {
        decision->reason = REASON_BACKFILL_OFF;
    } else if (!fit_admits(&profile->fit, &job->shape)) {
        decision->reason = REASON_RESERVATION;
    } else {
        decision->reason = REASON_BOOKING;
        decision->booking = find_booking(job, profile_fit(profile, job->membership), profile->now);
    }
}

static void decide_to_pass_over(Planner *planner, Decision *decision)
{
    const Job *job = decision->job;
    Profile *profile = &planner->profile;
    explain_wait(planner, decision);
    planner->passed_over = true;
    decision->action = ACTION_WAITING;
    if (planner->reservations_left == 0) {
        return;
    }
    /* Without backfill no job overtakes another, so reserved times follow the queue. */
    bool in_order = !planner->settings->backfill_enabled;
    int64_t not_before = in_order ? planner->last_reserved_time : profile->now;
    decision->action = ACTION_RESERVED;
    decision->start_time = profile_earliest_start(profile, job, not_before);
    profile_take(profile, job, decision->start_time);
    planner->last_reserved_time = decision->start_time;
    planner->reservations_left--;
}

/* Returns whether the job is charged. */
static bool decide(Planner *planner, Decision *decision)
{
    const Job *job = decision->job;
    Profile *profile = &planner->profile;
    decision->limit_check = job->position.blocked ? limit_check_job(job, profile->now)
                                                  : limit_check_start(job, &planner->planned);
    decision->reason = job->position.blocked ? job_blocking_reason(job, profile->now)
                                             : decision->limit_check.reason;
    if (decision->reason == REASON_NONE && job_is_blocked_by_bookings(job, profile->now)) {
        FitStep unbooked = {
            .bound = booking_resources_left(job->partition, job->membership, profile->now)};
        decision->reason = REASON_BOOKING;
        decision->booking = find_booking(job, &(Fit){.items = &unbooked, .count = 1}, profile->now);
    }
    if (decision->reason != REASON_NONE) {
        decision->action = planner->kind == PLAN_PROJECTED ? ACTION_NONE : ACTION_BLOCKED;
        return false;
    }
    if (planner->kind == PLAN_PROJECTED) {
        return true;
    }
    /* The rule for starts and backfills alike: the job must not delay a reservation. */
    const Fit *fit = plan_fit(planner, job->membership);
    if (fit == NULL || !fit_admits(fit, &job->shape)) {
        decide_to_pass_over(planner, decision);
        return false;
    }
    decision->action = planner->passed_over ? ACTION_BACKFILL : ACTION_START;
    decision->start_time = profile->now;
    profile_take(profile, job, profile->now);
    planned_totals_add_start(&planner->planned, job);
    return true;
}

const Candidate *plan_peek(Planner *planner)
{
    return prepare_order(planner) ? order_best(&planner->order) : NULL;
}

bool plan_next(Planner *planner, Decision *decision)
{
    do {
        const Candidate *best = plan_peek(planner);
        if (best == NULL) {
            return false;
        }
        const Job *job = best->job;
        *decision = (Decision){
            .job = job,
            .is_appraised = best->is_appraised,
            .appraisal = best->appraisal,
        };
        bool is_charged = decide(planner, decision);
        order_take(&planner->order, is_charged ? job_charge(job) : 0);
    } while (planner->kind == PLAN_OFFERS && decision->action == ACTION_WAITING);
    return true;
}

bool plan_may_start_any(const Partition *partition)
{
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
    order_free(&planner->order);
    profile_free(&planner->profile);
    ARRAY_FREE(planner->planned);
    ARRAY_FREE(planner->filter.scratch);
}

enum {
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

bool plan_is_slow(const Partition *partition, PlanKind kind, int64_t listed)
{
    const Settings *settings = &partition->settings;
    const Queue *queue = partition->queue;
    bool is_projected = kind == PLAN_PROJECTED;
    int64_t reservations = amount_min(settings->reservations, (int64_t)queue->root.ready_count);
    if (!is_projected &&
        (reservations > QUICK_RESERVATIONS_MAX || partition->bookings.count > QUICK_BOOKINGS_MAX)) {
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
