#include "lib/llv/recent_runs.h"

int64_t recent_runs_add(RecentRuns *runs, RecentRun run)
{
    if (runs->ring == NULL) {
        runs->ring = memory_new(RECENT_RUNS_MAX, sizeof(RecentRun));
    }
    runs->ring[runs->count % RECENT_RUNS_MAX] = run;
    return runs->count++;
}

static const RecentRun *nth_latest(const RecentRuns *runs, int64_t n)
{
    return &runs->ring[(runs->count - 1 - n) % RECENT_RUNS_MAX];
}

size_t recent_runs_guess(const RecentRuns *runs, const Shape *shape, Bin bins[LEARNED_BINS_MAX])
{
    int64_t kept = amount_min(runs->count, RECENT_RUNS_MAX);
    size_t count = 0;
    for (int64_t i = 0; i < kept && count < LEARNED_BINS_MAX; i++) {
        const RecentRun *run = nth_latest(runs, i);
        if (run->time_limit == shape->time_limit && run->cores == shape->size.of[RESOURCE_CORES]) {
            bins[count++] = (Bin){run->duration, 1};
        }
    }
    if (count > 0) {
        return count;
    }
    for (int64_t i = 0; i < amount_min(kept, LEARNED_BINS_MAX); i++) {
        const RecentRun *run = nth_latest(runs, i);
        Wide scaled = (Wide)run->duration * (Wide)shape->time_limit;
        bins[count++] = (Bin){amount_divide_up(scaled, (Wide)run->time_limit), 1};
    }
    return count;
}
