/* Limits worked out from their definitions, by looking at every job each time. */
#pragma once

#include "lib/engine/commands/engine.h"

/* A job that runs, or that the plan starts. */
typedef struct {
    const Job *job;
    const Placement *placement; /* borrowed; may be NULL */
} StartedJob;

typedef ARRAY(StartedJob) StartedJobs;

/* The least limit on the job's time, or TIME_NEVER. */
int64_t naive_longest_time(const Engine *engine, const Job *job);

/* A bit for each reason that limits give against that start, beside this plan's `starts`. Without a
 * placement, the job counts for what it asks. */
unsigned naive_limit_reasons(const Engine *engine, StartedJob start, int64_t time_limit,
                             const StartedJobs *starts);
