/* Counts the work of a rehearsal, so that it can be bounded without a clock. The unit is about what
 * a plan spends on one lane of the queue. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/plan/plan.h"

enum {
    WORK_OF_ARRIVAL = 30
};

/* Roughly, of one plan for each partition, judged without making them. */
int64_t work_of_typical_plans(const Engine *engine);

/* To start the job, draw its run time and end it. */
int64_t work_of_run(const Job *job);

/* To find out whether the partition needs a plan, and when its bookings next change. */
int64_t work_of_glance(const Partition *partition);

/* Of the plan that the planner has just made, which started that many jobs. */
int64_t work_of_plan(const Planner *planner, const Engine *engine, int64_t start_count);

/* Calls engine_refresh, and returns the work of that. */
int64_t work_to_refresh(Engine *engine);
