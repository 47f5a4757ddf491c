/* One run of the engine and its planner into a possible future. */
#pragma once

#include "lib/engine/analysis/arrivals.h"
#include "lib/engine/analysis/run_times.h"

typedef struct {
    const Checkpoint *origin; /* the state that the engine is in */
    RunTimes *run_times;      /* NULL for jobs that run to their limits */
    Arrivals arrivals;
    int64_t only;     /* the serial of the one job to wait for, or 0 for all */
    int64_t work_max; /* see work.h; the first plans are made whatever it is */
} Simulation;

/* Sets `starts`, by position among the origin's jobs, to TIME_NEVER for those that did not start or
 * were not waited for. Returns how far it looked, or TIME_NEVER if no more of them could start. */
int64_t simulation_run(const Simulation *simulation, Engine *engine, int64_t *starts);
