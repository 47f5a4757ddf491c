/* Asks the planner whether a pending job would start now if it were changed. Private to analysis/.
 *
 * Call engine_refresh and trial_begin, then trial_starts and trial_move_towards as often as needed.
 * Each applies the change as an event, plans, and undoes the change, which adds to the change set.
 * After a limited number of plans, trial_starts always returns false. */
#pragma once

#include "lib/engine/analysis/explanation.h"

typedef struct {
    Engine *engine;
    Planner *planner;
    Job *job;
    int64_t plans_left;
    int64_t charge; /* of the job, with the latest change that started it */
    /* The work of a plan that looks at every job or sweeps many nodes, counted in jobs. */
    int64_t jobs_per_plan;
    int64_t jobs_seen; /* the sum of that over the plans so far */
} Trial;

Trial trial_begin(Engine *engine, Planner *planner, Job *job);

/* Also false if the change is refused. */
bool trial_starts(Trial *trial, const Remedy *remedy);

/* The job must start with `remedy`. Moves `field`, a part of `remedy`, as far towards `goal` as the
 * job still starts. */
void trial_move_towards(Trial *trial, Remedy *remedy, OptionalAmount *field, int64_t goal);

/* The partition's types of GPU in the order of their names: the first after `previous`, which may
 * be empty; or NULL. */
const char *partition_next_gpu_type(const Partition *partition, const char *previous);
