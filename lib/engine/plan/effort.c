#include "lib/engine/plan/effort.h"

enum {
    QUICK_RESERVATIONS_MAX = 500, /* their cost grows with the square */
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
    int64_t free_cores = partition_available(partition).of[RESOURCE_CORES] -
                         partition->releases.in_use.of[RESOURCE_CORES];
    return amount_min(free_cores, (int64_t)partition->queue.root.ready_count);
}

bool plan_is_slow(const Partition *partition, PlanKind kind, int64_t listed)
{
    const Settings *settings = &partition->settings;
    const Queue *queue = &partition->queue;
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
