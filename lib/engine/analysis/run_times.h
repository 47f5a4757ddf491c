/* Draws how long jobs run in a rehearsal.
 *
 * A job with a duration of its own follows that. Any other runs like one of its membership's
 * recent runs or running jobs, most likely a late one with the same cores and limit. Only those
 * count that last longer than the job has so far. On a site where no job has finished yet, it runs
 * to its limit. */
#pragma once

#include "lib/engine/commands/engine.h"

typedef struct {
    bool has_history;
    int simulation;
    ARRAY(RecentRuns) peers; /* by node id: its running jobs, with what was drawn for them */
} RunTimes;

RunTimes run_times_create(const Engine *engine);

/* Forgets the peers. */
void run_times_begin(RunTimes *times, int simulation);

/* The seconds that a started job has still to run: at least 1, and no more than plans assume. */
int64_t run_times_draw(const RunTimes *times, const Job *job, int64_t now);

/* Lets later draws follow that of a job that really runs. Short runs finish first, so the recent
 * ones alone would make a batch of jobs look shorter than it is. */
void run_times_add_peer(RunTimes *times, const Job *job, int64_t now, int64_t drawn);

void run_times_free(RunTimes *times);
