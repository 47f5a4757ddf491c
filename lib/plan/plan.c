#include "lib/plan/plan.h"

#include "lib/engine.h"

void plan_begin(Planner *planner, const Engine *engine, const Partition *partition, PlanKind kind)
{
    int64_t now = engine->now;
    planner->settings = &partition->settings;
    planner->kind = kind;
    planner->reservations_left = partition->settings.reservations;
    planner->last_reserved_time = now;
    planner->passed_over = false;
    order_begin(&planner->order, engine, partition, kind != PLAN_OFFERS);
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
    if (only_fitting && order->walk.fit == NULL) {
        order_narrow(order, &planner->profile.fit);
    }
    if (!order->walk.by_length && settings_backfill_by_length(planner->settings)) {
        order_by_length(order);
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
        const Candidate *best = prepare_order(planner) ? order_best(&planner->order) : NULL;
        if (best == NULL) {
            return false;
        }
        const Job *job = best->job;
        *decision = (Decision){
            .job = job,
            .is_appraised = settings_appraise_jobs(planner->settings) && !job->seat.blocked,
            .appraisal = best->appraisal,
        };
        bool is_charged = decide(planner, decision);
        order_take(&planner->order, is_charged ? job_charge(job) : 0);
    } while (planner->kind == PLAN_OFFERS && decision->action == ACTION_WAITING);
    return true;
}

static bool any_fits(const Branch *branch, const Fit *fit)
{
    for (Lane *lane = branch->lanes; lane != NULL; lane = lane->next) {
        IndexKey first = INDEX_KEY_FIRST;
        size_t steps = 0;
        if (!lane->blocked && job_index_next(&lane->by_policy, &first, fit, &steps) != NULL) {
            return true;
        }
    }
    for (const Branch *child = branch->children; child != NULL; child = child->next) {
        if (any_fits(child, fit)) {
            return true;
        }
    }
    return false;
}

bool plan_may_start_any(const Partition *partition)
{
    FitStep free_now = {.room = partition_available_room(partition)};
    resources_add(&free_now.room, &partition->releases.in_use, -1);
    Fit fit = {.items = &free_now, .count = 1};
    return free_now.room.of[RESOURCE_CORES] > 0 && any_fits(&partition->queue.root, &fit);
}

void planner_free(Planner *planner)
{
    order_free(&planner->order);
    profile_free(&planner->profile);
}
