#include "lib/engine/analysis/slots.h"

#include "lib/engine/analysis/trial.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"

/* Slots are added shortest first. A shorter slot is kept only if it exceeds the new one in size. */
static void add_slot(Slots *slots, Shape slot)
{
    while (slots->count > 0 && resources_fit(&slots->items[slots->count - 1].size, &slot.size)) {
        slots->count--;
    }
    ARRAY_PUSH(*slots, slot);
}

/* `fit` may be NULL. `example` gives only the partition and the class. */
static Slots slots_from_fit(const Fit *fit, const Job *example, const Resources *ceiling)
{
    int64_t longest =
        job_longest_limit(example) > 0 ? job_longest_limit(example) : SECONDS_PER_YEAR;
    Slots slots = {0};
    for (size_t i = 0; fit != NULL && i < fit->count && fit->items[i].after < longest; i++) {
        Resources size = fit->items[i].bound;
        resources_lower_to(&size, ceiling);
        Shape slot = {partition_counted(example->partition, size), longest};
        if (i + 1 < fit->count) {
            slot.time_limit = amount_min(fit->items[i + 1].after, longest);
        }
        if (slot.size.of[RESOURCE_CORES] > 0) {
            add_slot(&slots, slot);
        }
    }
    return slots;
}

Slots slots_of_anybody(const Engine *engine, Planner *planner, const SlotQuery *query)
{
    Decision decision;
    plan_begin(planner, &engine->site, query->partition, PLAN_OFFERS);
    while (plan_next(planner, &decision)) {
    }
    Job example = {.partition = query->partition, .job_class = query->job_class};
    Resources ceiling = partition_available(query->partition);
    return slots_from_fit(plan_fit(planner, NULL), &example, &ceiling);
}

/* The slots that are free when the plan reaches the probe, a trial job of 1 core and 1 second.
 * Fails if the probe is blocked. */
static bool find_candidate_slots(const Trial *trial, Slots *candidates, Error *error)
{
    Planner *planner = trial->planner;
    const Job *probe = trial->job;
    Decision decision;
    plan_begin(planner, &trial->engine->site, probe->partition, PLAN_QUEUE);
    while (plan_peek(planner)->job != probe) {
        plan_next(planner, &decision);
    }
    Resources ceiling = partition_available(probe->partition);
    limit_check_lower_to_totals(probe->membership, probe->job_class, &planner->planned, &ceiling);
    limit_check_lower_to_job_size(probe, &ceiling);
    *candidates = slots_from_fit(plan_fit(planner, probe->membership), probe, &ceiling);
    plan_next(planner, &decision);
    return decision.action != ACTION_BLOCKED ||
           FAIL(error, ERROR_FAILED_PRECONDITION, "%s", reason_describe(&decision).text);
}

static Remedy remedy_for_shape(const Shape *shape)
{
    Remedy remedy = {.edit.time_limit = amount_given(shape->time_limit)};
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        remedy.edit.size[i] = amount_given(shape->size.of[i]);
    }
    return remedy;
}

/* Tries the slot with the probe. If jobs are sorted by length or value, a larger job comes later in
 * the queue than the probe did. The slot then shrinks, to no less than `shortest`. */
static bool verify_slot(Trial *trial, Shape *slot, int64_t shortest)
{
    Remedy remedy = remedy_for_shape(slot);
    if (trial_starts(trial, &remedy)) {
        return true;
    }
    remedy = remedy_for_shape(&(Shape){.size.of[RESOURCE_CORES] = 1, .time_limit = shortest});
    if (!trial_starts(trial, &remedy)) {
        return false;
    }
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        trial_move_towards(trial, &remedy, &remedy.edit.size[i], slot->size.of[i]);
        slot->size.of[i] = remedy.edit.size[i].value;
    }
    trial_move_towards(trial, &remedy, &remedy.edit.time_limit, slot->time_limit);
    slot->time_limit = remedy.edit.time_limit.value;
    return true;
}

bool slots_of_member(Engine *engine, Planner *planner, const SlotQuery *query, Slots *slots,
                     Error *error)
{
    *slots = (Slots){0};
    JobEvent submission = {
        .cluster = query->partition->cluster,
        .project = query->membership->parent->entity.name,
        .user = query->membership->entity.name,
        .edit.partition = query->partition->entity.name,
        .edit.job_class = query->job_class->entity.name,
        .edit.size[RESOURCE_CORES] = amount_given(1),
        .edit.time_limit = amount_given(1),
    };
    Job *probe = trial_submit(engine, submission, error);
    if (probe == NULL) {
        return false;
    }
    Trial trial = trial_begin(engine, planner, probe);
    Slots candidates;
    bool is_eligible = find_candidate_slots(&trial, &candidates, error);
    for (size_t i = 0; is_eligible && i < candidates.count; i++) {
        int64_t shortest = slots->count > 0 ? slots->items[slots->count - 1].time_limit + 1 : 1;
        if (verify_slot(&trial, &candidates.items[i], shortest)) {
            add_slot(slots, candidates.items[i]);
        }
    }
    ARRAY_FREE(candidates);
    if (query->jobs_seen != NULL) {
        *query->jobs_seen += query->partition->jobs.pending + trial.jobs_seen;
    }
    lifecycle_end(&engine->site, probe, OUTCOME_CANCELLED, engine->site.now);
    return is_eligible;
}
