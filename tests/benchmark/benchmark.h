/* The parts of the benchmark. Each prints what it measured beside a baseline from the same run, and
 * fails only if a result is wrong, never for being slow. */
#pragma once

#include <fairshare.h>
#include <time.h>

#include "client/replay/replay.h"

enum {
    JOB_COUNT = 100000,
    USER_COUNT = 1000,
    PROJECT_COUNT = 100,
};

bool measure_replay(const char *trace_path, Error *error);
bool measure_submits(const Trace *workload, Error *error);
bool measure_plans(const Trace *workload, Error *error);
bool measure_other_orders(const Trace *workload, Error *error);
bool measure_llv(const Trace *workload, Error *error);
bool measure_forecasts(Error *error);
bool measure_year(int64_t job_count, Error *error);

/* JOB_COUNT seeded jobs of that many users. Call trace_free even if this fails. */
bool workload_generate(Trace *workload, long user_count, Error *error);

/* The baseline for planning: the default settings, by scanning the whole queue for each decision.
 */
Scheduler *scheduler_plain_scan(ReplaySite site, Error *error);

bool fail_call(const Fairshare *client, Error *error);

/* Adds the partition "batch". */
bool add_partition(Fairshare *client, int64_t cores, Error *error);

/* Sorts them, and prints a line with their median and 99th percentile. */
void print_times(const char *name, double *seconds, size_t count);

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
