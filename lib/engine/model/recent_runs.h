/* The latest finished runs of a membership. Plans learn from them how long its jobs run, and start
 * forecasts also learn what it submits.
 *
 * The runs are kept even while durations.learn is off, so that learning works as soon as it is
 * on. */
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

/* Empty when zeroed. Release it by freeing `ring`. */
typedef struct {
    RecentRun *ring; /* run number n is at n % RECENT_RUNS_MAX */
    int64_t count;   /* of all the runs that were ever added */
} RecentRuns;

/* Returns the run's number, from 0. */
int64_t recent_runs_add(RecentRuns *runs, RecentRun run);

static inline int64_t recent_runs_kept(const RecentRuns *runs)
{
    return amount_min(runs->count, RECENT_RUNS_MAX);
}

/* The latest run for an `n` of 0, the one before for 1, and so on. `n` is less than the number
 * kept. */
static inline const RecentRun *recent_runs_latest(const RecentRuns *runs, int64_t n)
{
    return &runs->ring[(runs->count - 1 - n) % RECENT_RUNS_MAX];
}

/* How long a job with `time_limit` runs, if it uses the same fraction of its limit as this run
 * did. */
int64_t recent_run_scaled(const RecentRun *run, int64_t time_limit);

/* Guesses a job's duration from the latest runs with the same cores and limit. If there are none,
 * it scales the latest runs to the job's limit. Returns the number of bins, or 0 if there are no
 * runs. */
size_t recent_runs_guess(const RecentRuns *runs, const Shape *shape, Bin bins[LEARNED_BINS_MAX]);
