/* The parts of the benchmark. Each prints what it measured beside a baseline from the same run, and
 * fails only if a result is wrong, never for being slow. */
#pragma once

#include <time.h>

#include "client/replay/scheduler.h"

enum {
    JOB_COUNT = 100000,
    USER_COUNT = 1000,
    PROJECT_COUNT = 100,
};

bool measure_replay(const char *trace_path, Error *error);
bool measure_submits(const Trace *workload, Error *error);
bool measure_plans(const Trace *workload, Error *error);
bool measure_year(int64_t job_count, Error *error);

/* JOB_COUNT seeded jobs of USER_COUNT users. Call trace_free even if this fails. */
bool workload_generate(Trace *workload, Error *error);

/* The baseline for planning: the default settings, by scanning the whole queue for each decision.
 */
Scheduler *scheduler_plain_scan(ReplaySite site, Error *error);

typedef Scheduler *SchedulerFactory(ReplaySite site, Error *error);

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
