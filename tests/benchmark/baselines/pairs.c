#include "tests/benchmark/baselines/pairs.h"

#include <math.h>

Stakes stakes_of(const TraceJob *job)
{
    unsigned short seed[3] = {7, (unsigned short)job->id, (unsigned short)(job->id >> 16)};
    Stakes stakes = {.ages = {nrand48(seed) % 20000}, .values = {nrand48(seed) % 100000}};
    for (int i = 1; i < POINT_COUNT; i++) {
        stakes.ages[i] = stakes.ages[i - 1] + 1 + nrand48(seed) % 50000;
        stakes.values[i] = stakes.values[i - 1] - 1 - nrand48(seed) % 30000;
    }
    for (int i = 0; i < BIN_COUNT; i++) {
        stakes.bins[i] = 1 + nrand48(seed) % job->time_limit;
    }
    return stakes;
}

static double expected_value(const Stakes *stakes, double delay)
{
    double sum = 0;
    for (int bin = 0; bin < BIN_COUNT; bin++) {
        double age = delay + (double)stakes->bins[bin];
        for (int i = 1; i < POINT_COUNT; i++) {
            double part = (age - (double)stakes->ages[i - 1]) /
                          (double)(stakes->ages[i] - stakes->ages[i - 1]);
            part = part < 0 ? 0 : part;
            sum += (part > 1 ? 1 : part) * (double)(stakes->values[i] - stakes->values[i - 1]);
        }
    }
    return (double)stakes->values[0] + sum / BIN_COUNT;
}

static double mean_run_time(const Stakes *stakes)
{
    const long *bins = stakes->bins;
    return (double)(bins[0] + bins[1] + bins[2] + bins[3]) / BIN_COUNT;
}

double lowest_net_value_by_pairs(const TraceJob *jobs, size_t count)
{
    Stakes *stakes = memory_new(count, sizeof(*stakes));
    double total_run_time = 0;
    double total_value = 0;
    for (size_t i = 0; i < count; i++) {
        stakes[i] = stakes_of(&jobs[i]);
        total_run_time += mean_run_time(&stakes[i]);
        total_value += expected_value(&stakes[i], 0);
    }
    double lowest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double run_time = mean_run_time(&stakes[i]);
        double horizon = (total_run_time - run_time) / (double)(count - 1);
        double net = total_value - expected_value(&stakes[i], 0);
        for (size_t k = 0; k < count; k++) {
            net -= k != i ? expected_value(&stakes[k], run_time) : 0;
        }
        net -= expected_value(&stakes[i], 0) - expected_value(&stakes[i], horizon);
        lowest = fmin(lowest, net);
    }
    free(stakes);
    return lowest;
}
