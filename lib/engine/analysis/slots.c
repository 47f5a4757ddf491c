#include "lib/engine/analysis/slots.h"

#include "lib/engine/analysis/node_slots.h"
#include "lib/engine/analysis/trial.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/commands/lifecycle.h"

static Slots slots_in_pool(const SlotSearch *search, const Fit *fit)
{
    Slots slots = {0};
    for (size_t i = 0; i < fit->count && fit->items[i].after < search->longest; i++) {
        Resources size = fit->items[i].bound;
        resources_lower_to(&size, &search->ceiling);
        Shape shape = {partition_counted(search->partition, size), search->longest};
        if (i + 1 < fit->count) {
            shape.time_limit = amount_min(fit->items[i + 1].after, search->longest);
        }
        if (shape.size.of[RESOURCE_CORES] > 0) {
            slots_add(&slots, (Slot){.shape = shape});
        }
    }
    if (partition_next_gpu_type(search->partition, "") != NULL) {
        node_slots_split_by_type(search, &slots);
    }
    return slots;
}

/* Makes the plan up to the turn of `example`, or to its end if that job is not in the queue, and
 * returns the slots that are free then. Without a membership, the job is under no limits. */
static Slots find_free_slots(Planner *planner, const Site *site, const Job *example)
{
    const Partition *partition = example->partition;
    Times reserved = {0};
    Decision decision;
    planner->yields_all = true;
    for (const Candidate *at = NULL; (at = plan_peek(planner)) != NULL && at->job != example;) {
        plan_take_turn(planner, at, &decision);
        if (decision.action == ACTION_RESERVED) {
            ARRAY_PUSH(reserved, decision.start_time);
        }
    }
    int64_t longest = job_longest_limit(example);
    SlotSearch search = {site,
                         planner->node_fit,
                         partition,
                         example->membership,
                         partition_available(partition),
                         longest > 0 ? longest : SECONDS_PER_YEAR};
    if (example->membership != NULL) {
        limit_check_lower_to_totals(example->membership, example->job_class, &planner->planned,
                                    &search.ceiling);
        limit_check_lower_to_job_size(example, &search.ceiling);
    }
    const Fit *fit = plan_fit(planner, example->membership);
    Slots slots = {0};
    if (fit != NULL) {
        slots = partition_has_nodes(partition) ? node_slots_find(&search, &reserved)
                                               : slots_in_pool(&search, fit);
    }
    ARRAY_FREE(reserved);
    return slots;
}

Slots slots_of_anybody(const Engine *engine, Planner *planner, const SlotQuery *query)
{
    plan_begin(planner, &engine->site, query->partition, PLAN_OFFERS);
    Job example = {.partition = query->partition, .job_class = query->job_class};
    return find_free_slots(planner, &engine->site, &example);
}

/* The slots that are free when the plan reaches the probe, a trial job of 1 core and 1 second.
 * Fails if the probe is blocked. */
static bool find_candidate_slots(const Trial *trial, Slots *candidates, Error *error)
{
    const Site *site = &trial->engine->site;
    plan_begin(trial->planner, site, trial->job->partition, PLAN_QUEUE);
    *candidates = find_free_slots(trial->planner, site, trial->job);
    Decision decision;
    plan_next(trial->planner, &decision);
    return decision.action != ACTION_BLOCKED ||
           FAIL(error, ERROR_FAILED_PRECONDITION, "%s", reason_describe(&decision).text);
}

static Remedy remedy_for_slot(const Slot *slot)
{
    Remedy remedy = {.edit.time_limit = amount_given(slot->shape.time_limit),
                     .gpu_type = slot->gpu_type};
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        remedy.edit.size[i] = amount_given(slot->shape.size.of[i]);
    }
    return remedy;
}

/* Tries the slot with the probe. If jobs are sorted by length or value, a larger job comes later in
 * the queue than the probe did. It may also be over a limit on a type or on nodes. The slot then
 * shrinks, to no less than `shortest`. */
static bool verify_slot(Trial *trial, Slot *slot, int64_t shortest)
{
    Remedy remedy = remedy_for_slot(slot);
    if (trial_starts(trial, &remedy)) {
        return true;
    }
    Shape *shape = &slot->shape;
    bool has_one_node = partition_has_nodes(trial->job->partition) && !slot->is_spread;
    Resources least = {{1, slot->gpu_type != NULL, 0, has_one_node}};
    remedy = remedy_for_slot(&(Slot){{least, shortest}, .gpu_type = slot->gpu_type});
    if (!trial_starts(trial, &remedy)) {
        return false;
    }
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        trial_move_towards(trial, &remedy, &remedy.edit.size[i], shape->size.of[i]);
        shape->size.of[i] = remedy.edit.size[i].value;
    }
    trial_move_towards(trial, &remedy, &remedy.edit.time_limit, shape->time_limit);
    shape->time_limit = remedy.edit.time_limit.value;
    return true;
}

/* One more than the longest of the slots that are shorter than `length`, or 1. */
static int64_t first_new_length(const Slots *slots, int64_t length)
{
    int64_t longest = 0;
    ARRAY_FOREACH(const Slot, at, *slots) {
        longest = amount_max(longest, at->shape.time_limit < length ? at->shape.time_limit : 0);
    }
    return longest + 1;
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
        int64_t shortest = first_new_length(slots, candidates.items[i].shape.time_limit);
        if (verify_slot(&trial, &candidates.items[i], shortest)) {
            slots_add(slots, candidates.items[i]);
        }
    }
    ARRAY_FREE(candidates);
    if (query->jobs_seen != NULL) {
        int64_t nodes_seen =
            partition_has_nodes(query->partition) ? (int64_t)engine->site.nodes.all.count : 0;
        *query->jobs_seen += query->partition->jobs.pending + trial.jobs_seen + nodes_seen;
    }
    lifecycle_end(&engine->site, probe, OUTCOME_CANCELLED, engine->site.now);
    return is_eligible;
}
