/* Runs the engine and its planner forward through one possible future. Private to analysis/.
 *
 * A simulation jumps from event to event: a job's end, an arrival, a timer, a booking or a ledger
 * entry. After each it plans every partition and starts what the plans offer. It estimates its own
 * cost, so that it can be limited without a clock. The engine stays at the simulated time. */
#pragma once

#include "lib/engine/analysis/sampling.h"
#include "lib/engine/commands/engine.h"

typedef struct {
    const JobList *jobs; /* copies of the engine's live jobs, in order of serial */
    Sampler *sampler;    /* if NULL, jobs run to their limits and none arrives */
    int number;          /* seeds the sampler */
    int64_t only;        /* the serial of the one job to wait for, or 0 for all */
    int64_t work_max;    /* the first plans are made even if they exceed this */
} SimulationSpec;

typedef struct {
    int64_t *starts; /* by position in `jobs`; TIME_NEVER if not started or not waited for */
    int64_t horizon; /* the last simulated time, or TIME_NEVER if no more jobs could start */
} SimulationResult;

/* The caller frees the result's `starts`. */
SimulationResult simulation_run(Engine *engine, const SimulationSpec *spec);
