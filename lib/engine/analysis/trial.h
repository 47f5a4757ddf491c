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
    int64_t charge;    /* of the job, with the latest change that started it */
    bool is_slow;      /* each plan looks at every job, so the budget is small */
    int64_t jobs_seen; /* by slow plans */
} Trial;

Trial trial_begin(Engine *engine, Planner *planner, Job *job);

/* Also false if the change is refused. */
bool trial_starts(Trial *trial, const Remedy *remedy);

/* The job must start with `remedy`. Moves `field`, a part of `remedy`, as far towards `goal` as the
 * job still starts. */
void trial_move_towards(Trial *trial, Remedy *remedy, OptionalAmount *field, int64_t goal);

/* Tries a smaller or shorter job, a higher priority, and other partitions and classes. Several
 * amounts are reduced together only if reducing one is not enough. The caller frees the array. */
AdviceList trial_find_advice(Engine *engine, Planner *planner, Job *job);
