#include "lib/plan/plan.h"

void plan_begin(Planner *planner, const Partition *partition, int64_t now, PlanKind kind)
{
    planner->settings = &partition->settings;
    planner->kind = kind;
    planner->reservations_left = partition->settings.reservations;
    planner->last_reserved_time = now;
    planner->passed_over = false;
    order_begin(&planner->order, partition, now, kind != PLAN_OFFERS);
    profile_begin(&planner->profile, partition, now);
}

static bool is_closed_to_starts(const Planner *planner)
{
    return planner->passed_over && !planner->settings->backfill_enabled;
}

/* Once the reservations are made, only jobs that fit now can still be offered, so the index is
 * asked for just those. Returns whether anything can follow. */
static bool prepare_order(Planner *planner)
{
    Order *order = &planner->order;
    if (planner->reservations_left > 0 || planner->kind == PLAN_PROJECTED) {
        return true;
    }
    bool only_fitting = planner->kind == PLAN_OFFERS && planner->passed_over;
    bool is_full = profile_free_now(&planner->profile)->of[RESOURCE_CORES] <= 0;
    if (only_fitting && (is_full || is_closed_to_starts(planner))) {
        return false;
    }
    if (!order->by_length && settings_backfill_by_length(planner->settings)) {
        order_by_length(order);
    }
    if (only_fitting && order->fit == NULL) {
        order_narrow(order, &planner->profile.fit);
    }
    return true;
}

static void decide_to_pass_over(Planner *planner, Decision *decision)
{
    const Shape *shape = &decision->job->shape;
    Profile *profile = &planner->profile;
    decision->lacking = resources_lacking(&shape->size, profile_free_now(profile));
    if (decision->lacking != RESOURCE_COUNT) {
        decision->reason = REASON_RESOURCES;
    } else {
        decision->reason = is_closed_to_starts(planner) ? REASON_BACKFILL_OFF : REASON_RESERVATION;
    }
    planner->passed_over = true;
    decision->action = ACTION_WAITING;
    if (planner->reservations_left == 0) {
        return;
    }
    /* Without backfill no job overtakes another, so reserved times follow the queue. */
    bool in_order = !planner->settings->backfill_enabled;
    int64_t not_before = in_order ? planner->last_reserved_time : profile->now;
    decision->action = ACTION_RESERVED;
    decision->start_time = profile_earliest_start(profile, shape, not_before);
    profile_take(profile, shape, decision->start_time);
    planner->last_reserved_time = decision->start_time;
    planner->reservations_left--;
}

/* Returns whether the job is charged. */
static bool decide(Planner *planner, Decision *decision)
{
    const Job *job = decision->job;
    Profile *profile = &planner->profile;
    if (job->seat.blocked) {
        decision->action = planner->kind == PLAN_PROJECTED ? ACTION_NONE : ACTION_BLOCKED;
        decision->reason = job_blocking_reason(job, profile->now);
        return false;
    }
    if (planner->kind == PLAN_PROJECTED) {
        return true;
    }
    if (is_closed_to_starts(planner) || !fit_admits(&profile->fit, &job->shape)) {
        decide_to_pass_over(planner, decision);
        return false;
    }
    decision->action = planner->passed_over ? ACTION_BACKFILL : ACTION_START;
    decision->start_time = profile->now;
    profile_take(profile, &job->shape, profile->now);
    return true;
}

bool plan_next(Planner *planner, Decision *decision)
{
    do {
        const Job *job = prepare_order(planner) ? order_best(&planner->order) : NULL;
        if (job == NULL) {
            return false;
        }
        *decision = (Decision){.job = job};
        bool is_charged = decide(planner, decision);
        order_take(&planner->order, is_charged ? job_charge(job) : 0);
    } while (planner->kind == PLAN_OFFERS && decision->action == ACTION_WAITING);
    return true;
}

int64_t plan_reservation_bound(const Partition *partition)
{
    return amount_min(partition->settings.reservations, (int64_t)partition->queue.root.ready_count);
}

void planner_free(Planner *planner)
{
    order_free(&planner->order);
    profile_free(&planner->profile);
}
