#include "lib/engine/analysis/work.h"

#include "lib/engine/commands/engine_private.h"
#include "lib/engine/ledger/ledger.h"
#include "lib/engine/plan/planner.h"
#include "lib/engine/queue/timeline.h"

enum {
    WORK_OF_RUN = 40,
    WORK_OF_CONTINUOUS_DRAW = 30,
    WORK_OF_LISTED_JOB = 9,
    WORK_OF_DECAYED_SUBQUEUE = 2,
    TIMELINE_STEPS_PER_WORK = 4,
    CACHED_PARTS = 2500,
    SLOWDOWN_MAX = 6,
};

/* Each part of a queue costs more once they no longer fit in the processor's cache. */
static int64_t slowdown_of(const Queue *queue)
{
    return amount_min(1 + (int64_t)queue->part_count / CACHED_PARTS, SLOWDOWN_MAX);
}

int64_t work_of_typical_plans(const Engine *engine)
{
    int64_t work = 0;
    for (const Partition *at = partition_next(&engine->site, NULL); at;
         at = partition_next(&engine->site, at)) {
        int64_t listed = settings_appraise_jobs(&at->settings) ? at->jobs.pending : 0;
        size_t opened = listed > 0 ? at->queue->part_count : 2 * at->queue->root.child_count;
        work += 2 * (int64_t)opened * slowdown_of(at->queue) + WORK_OF_LISTED_JOB * listed;
    }
    return work;
}

int64_t work_of_run(const Job *job)
{
    int64_t moved_ends = (int64_t)job->partition->releases->timeline.count / 64;
    int64_t months = job->shape.time_limit / (30 * SECONDS_PER_DAY);
    return WORK_OF_RUN + moved_ends + months +
           (job->duration != NULL ? WORK_OF_CONTINUOUS_DRAW : 0);
}

int64_t work_of_glance(const Partition *partition)
{
    return 1 + (int64_t)(partition->queue->root.child_count + partition->bookings.count) *
                   slowdown_of(partition->queue) / 2;
}

/* Decayed usage is added up over all siblings, whether or not they have jobs. */
static int64_t work_of_usage_totals(const Order *order, const Engine *engine)
{
    size_t siblings = 0;
    for (size_t i = 0; order->policy->factor != NULL && i < order->shares.count; i++) {
        siblings += share_node_children(&engine->site, order->shares.items[i].node)->count;
    }
    return (int64_t)siblings;
}

static int64_t work_of_order(const Order *order, const Partition *partition, int64_t start_count)
{
    const Settings *settings = &partition->settings;
    const Queue *queue = partition->queue;
    int64_t parts = (int64_t)order->entries.count;
    int64_t work = parts * (settings->policy->factor != NULL ? WORK_OF_DECAYED_SUBQUEUE : 1);
    work += (int64_t)order->walk.steps;
    work = work * slowdown_of(queue) + WORK_OF_LISTED_JOB * (int64_t)order->listed.count;
    if (settings_appraise_jobs(settings)) {
        work +=
            (int64_t)(queue->loss_terms + queue->default_curve_bins * settings->default_fall_count);
    }
    return work + (policy_reranks_siblings(settings->policy) ? start_count * parts / 4 : 0);
}

/* Each reservation and booking makes a sweep over the others and the running jobs' ends. */
static int64_t work_of_profile(const Planner *planner, const Partition *partition,
                               int64_t start_count)
{
    int64_t reserved = planner->settings->reservations - planner->reservations_left;
    int64_t marks = reserved + (int64_t)partition->bookings.count;
    int64_t steps = marks + start_count + (int64_t)partition->releases->timeline.count;
    return (marks * steps + start_count * marks) / TIMELINE_STEPS_PER_WORK;
}

int64_t work_of_plan(const Planner *planner, const Engine *engine, int64_t start_count)
{
    const Partition *partition = planner->order.partition;
    return work_of_usage_totals(&planner->order, engine) +
           work_of_order(&planner->order, partition, start_count) +
           work_of_profile(planner, partition, start_count);
}

typedef struct {
    int64_t all;
    int64_t exhausted;
} HolderCounts;

static HolderCounts count_holders(const Engine *engine)
{
    HolderCounts counts = {0};
    for (size_t i = 0; i < engine->site.domains.all.count; i++) {
        const Ledger *ledger = ((const Domain *)engine->site.domains.all.items[i])->ledger;
        counts.all += (int64_t)ledger->holders.count;
        for (size_t j = 0; j < ledger->holders.count; j++) {
            counts.exhausted += ledger->holders.items[j]->funding->is_exhausted;
        }
    }
    return counts;
}

/* It may add up the running jobs, and it seats every job again when a project runs out. */
int64_t work_to_refresh(Engine *engine)
{
    HolderCounts before = count_holders(engine);
    engine_refresh(engine);
    if (before.all == 0) {
        return 0;
    }
    bool has_moved = count_holders(engine).exhausted != before.exhausted;
    int64_t work = before.all / 2;
    for (const Partition *at = partition_next(&engine->site, NULL); at;
         at = partition_next(&engine->site, at)) {
        work += at->jobs.running / 2 + (has_moved ? 3 * at->jobs.pending : 0);
    }
    return work;
}
