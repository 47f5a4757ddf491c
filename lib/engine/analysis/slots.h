/* The sizes and lengths of job that would start now. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/plan/plan.h"

/* Each is larger than the next, and shorter. A resource that is not counted is 0. The caller frees
 * the array. */
typedef ARRAY(Shape) Slots;

typedef struct {
    Partition *partition;
    JobClass *job_class;
    const ShareNode *membership; /* for slots_of_member */
    int64_t *jobs_seen; /* likewise; if not NULL, it grows by the jobs that plans looked at */
} SlotQuery;

/* For a job that comes last in the queue, under no limits but its class's and partition's time. */
Slots slots_of_anybody(const Engine *engine, Planner *planner, const SlotQuery *query);

/* For a new job of the membership. Each slot has been tried, so the engine must be fit for trials.
 * Fails if no such job would be accepted, or all would be blocked. */
bool slots_of_member(Engine *engine, Planner *planner, const SlotQuery *query, Slots *slots,
                     Error *error);
