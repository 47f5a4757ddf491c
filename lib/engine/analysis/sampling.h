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
    const Requirements *requirements;
} Arrival;

/* The latest first. */
typedef ARRAY(Arrival) Arrivals;

typedef struct Sampler Sampler;

/* `live_jobs` are in order of serial. */
Sampler *sampler_create(const Site *site, const JobList *live_jobs);
void sampler_free(Sampler *sampler);

/* Returns the next week's arrivals, which are all after `now`. The array is valid until the next
 * call. Each membership submits again what it submitted in the last week, at about the same times
 * of day, but shifted by a random number of days. `simulation` is below 256. */
Arrivals sampler_begin(Sampler *sampler, int simulation, int64_t now);

/* The seconds that a started job has still to run: at least 1, and no more than plans assume.
 *
 * A job that states a duration draws from that distribution. Any other job copies a recent run of
 * its membership, or a job that was already running when the simulation began. Newer runs with the
 * same cores and limit are preferred, and runs shorter than the job's work so far are skipped.
 * Until a site's first job has finished, these jobs run to their limits, and no job arrives. */
int64_t sampler_run_time(Sampler *sampler, const Job *job, int64_t now, bool was_already_running);
