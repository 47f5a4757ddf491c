/* The latest finished runs of a membership, from which its durations are learned. Start forecasts
 * also learn from them what it submits.
 *
 * They are kept whether or not durations.learn is on, so that it works from the moment it is. */
#pragma once

#include "lib/engine/model/job_estimates.h"
#include "lib/engine/model/resources.h"

struct JobClass;
struct Partition;

enum {
    RECENT_RUNS_MAX = 16,
    LEARNED_BINS_MAX = 2,
};

typedef struct {
    Shape shape;
    int64_t duration; /* the time run, plus the work that was done before */
    int64_t submit_time;
    struct Partition *partition;
    struct JobClass *job_class;
} RecentRun;

/* Empty when zeroed; free `ring`. */
typedef struct {
    RecentRun *ring; /* run number n is at n % RECENT_RUNS_MAX */
    int64_t count;   /* of all that were ever added */
} RecentRuns;

/* Returns the run's number, from 0. */
int64_t recent_runs_add(RecentRuns *runs, RecentRun run);

static inline int64_t recent_runs_kept(const RecentRuns *runs)
{
    return amount_min(runs->count, RECENT_RUNS_MAX);
}

/* The latest but `n`, which is less than the number kept. */
static inline const RecentRun *recent_runs_latest(const RecentRuns *runs, int64_t n)
{
    return &runs->ring[(runs->count - 1 - n) % RECENT_RUNS_MAX];
}

/* The same part of `time_limit` as the run used of its own. */
int64_t recent_run_scaled(const RecentRun *run, int64_t time_limit);

/* Guesses a job's duration: that of the latest runs with its cores and limit or, if there are
 * none, the part of their limits that the latest runs used. Returns the number of bins, which is 0
 * while there are no runs. */
size_t recent_runs_guess(const RecentRuns *runs, const Shape *shape, Bin bins[LEARNED_BINS_MAX]);
