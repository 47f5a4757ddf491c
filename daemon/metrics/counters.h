/* What the loop counts as it works, for the metrics. Counting is an increment, with no lock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "daemon/api/codes.h"

enum {
    BUCKET_COUNT = 14
};

/* The buckets' upper bounds, in microseconds. */
extern const int64_t bucket_bounds[BUCKET_COUNT];

/* Of durations. */
typedef struct {
    int64_t counts[BUCKET_COUNT + 1]; /* not cumulative; the last is for what is beyond them all */
    int64_t total_us;
} Histogram;

/* The replies to one method. */
typedef struct {
    int64_t by_code[CODE_COUNT];
} ReplyCounts;

typedef struct {
    int64_t events_applied;
    int64_t events_unchanged;
    int64_t events_refused;
    int64_t failed_commits;
    Histogram commits;
    Histogram plans;
    int64_t start_time;
} Counters;

/* Adds the time since `began_us`, which is from clock_monotonic_us. */
void histogram_add_since(Histogram *histogram, int64_t began_us);
