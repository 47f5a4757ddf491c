/* The rules of planning, followed in the plainest way, as the reference for the indexed planner.
 *
 * It scans the whole queue for each next job. It reads
 * what was said about each job, and nothing that the engine's queue or plans work out.
 * The order is in naive_order.h, and the fit in naive_fit.h. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/plan/plan.h"

/* Seconds that the test itself has counted for a job. */
typedef struct {
    int64_t waited; /* pending, eligible and not held */
    int64_t ran;    /* in the current run */
} Stopwatch;

typedef struct {
    const Job *job;
    Action action;
    int64_t start_time;
    unsigned reasons;     /* a bit for each Reason that is true of the job */
    Placement *placement; /* owned, or NULL */
} NaiveDecision;

typedef ARRAY(NaiveDecision) NaivePlan;

/* Has the jobs of every partition that is planned together with this one. `stopwatches` are by the
 * jobs' serial numbers. */
NaivePlan naive_plan(const Engine *engine, const Partition *partition, const Stopwatch *stopwatches,
                     bool projected);
void naive_plan_free(NaivePlan *plan);
