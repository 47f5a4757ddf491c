/* Draws how long jobs run in a rehearsal.
 *
 * A job with a duration of its own follows that. Any other runs like one of its membership's
 * recent runs or running jobs, most likely a late one with the same cores and limit. Only those
 * count that lasted longer than the job has so far. A membership with no runs borrows the site's,
 * and on a site with none, jobs run to their limits. */
#pragma once

#include "lib/engine.h"

typedef struct {
    RecentRuns of_site;         /* the last run of some of the memberships */
    ARRAY(RecentRuns) of_peers; /* by node id: what was drawn for its running jobs */
    int rehearsal;
} RunTimes;

RunTimes run_times_create(const Engine *engine);

/* Forgets what was drawn. */
void run_times_begin(RunTimes *times, int rehearsal);

/* The seconds that a started job has still to run: at least 1, and within its limit unless it is
 * past that. With `is_precedent`, later draws for its membership may follow this one. */
int64_t run_times_draw(RunTimes *times, const Job *job, int64_t now, bool is_precedent);

void run_times_free(RunTimes *times);
