#include "daemon/metrics/counters.h"

#include "daemon/os/clock.h"

const int64_t bucket_bounds[BUCKET_COUNT] = {
    250,   500,    1000,   2500,   5000,    10000,   25000,
    50000, 100000, 250000, 500000, 1000000, 2500000, 10000000,
};

void histogram_add_since(Histogram *histogram, int64_t began_us)
{
    int64_t duration_us = clock_monotonic_us() - began_us;
    size_t bucket = 0;
    while (bucket < BUCKET_COUNT && duration_us > bucket_bounds[bucket]) {
        bucket++;
    }
    histogram->counts[bucket]++;
    histogram->total_us += duration_us;
}
