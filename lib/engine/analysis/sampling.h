/* Draws the random inputs of a simulation from the site's recent past: how long jobs run, and which
 * jobs arrive. Private to analysis/.
 *
 * Create one sampler for a forecast. Call sampler_begin before each simulation, and
 * sampler_run_time for each job that is running or starts. The draws are seeded with the
 * simulation's number, so the same state always gives the same forecast. */
#pragma once

#include "lib/engine/model/site.h"

typedef struct {
    int64_t time;
    size_t number; /* breaks ties */
    ShareNode *membership;
    Partition *partition;
    JobClass *job_class;
    Shape shape;
} Arrival;

/* The latest first. */
typedef ARRAY(Arrival) Arrivals;

typedef struct Sampler Sampler;

/* `live_jobs` are in order of serial. */
Sampler *sampler_create(const Site *site, const JobList *live_jobs);
void sampler_free(Sampler *sampler);

/* Returns the next week's arrivals, which are all after `now` and last until the next call. Each
 * membership submits again what it submitted in the last week, at about the same times of day, but
 * shifted by a random number of days. `simulation` is below 256. */
Arrivals sampler_begin(Sampler *sampler, int simulation, int64_t now);

/* The seconds that a started job has still to run: at least 1, and no more than plans assume.
 * `is_real` is for a job that was running before the simulation began.
 *
 * A job with a duration of its own follows that. Any other runs like one of its membership's recent
 * runs or real running jobs, most likely a late one with the same cores and limit. Only those count
 * that last longer than the job has so far. Until a site's first job has finished, jobs without a
 * duration run to their limits, and none arrives. */
int64_t sampler_run_time(Sampler *sampler, const Job *job, int64_t now, bool is_real);
