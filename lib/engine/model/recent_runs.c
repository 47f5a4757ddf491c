#include "lib/engine/model/recent_runs.h"

int64_t recent_runs_add(RecentRuns *runs, RecentRun run)
{
    if (runs->ring == NULL) {
        runs->ring = memory_new(RECENT_RUNS_MAX, sizeof(RecentRun));
    }
    runs->ring[runs->count % RECENT_RUNS_MAX] = run;
    return runs->count++;
}

int64_t recent_run_scaled(const RecentRun *run, int64_t time_limit)
{
    return amount_divide_up((Wide)run->duration * (Wide)time_limit, (Wide)run->shape.time_limit);
}

size_t recent_runs_guess(const RecentRuns *runs, const Shape *shape, Bin bins[LEARNED_BINS_MAX])
{
    int64_t kept = recent_runs_kept(runs);
    size_t count = 0;
    for (int64_t i = 0; i < kept && count < LEARNED_BINS_MAX; i++) {
        const RecentRun *run = recent_runs_latest(runs, i);
        if (run->shape.time_limit == shape->time_limit &&
            run->shape.size.of[RESOURCE_CORES] == shape->size.of[RESOURCE_CORES]) {
            bins[count++] = (Bin){run->duration, 1};
        }
    }
    if (count > 0) {
        return count;
    }
    for (int64_t i = 0; i < amount_min(kept, LEARNED_BINS_MAX); i++) {
        bins[count++] = (Bin){recent_run_scaled(recent_runs_latest(runs, i), shape->time_limit), 1};
    }
    return count;
}
