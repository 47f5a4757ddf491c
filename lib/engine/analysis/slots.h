/* Finds slots: the largest sizes and lengths of job that would start now.
 *
 * Call engine_refresh, then either function. slots_of_anybody only reads a plan. slots_of_member
 * submits a trial job, so it needs an engine whose changes will not be stored (explanation.h). */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/plan/plan.h"

/* A resource that is not counted is 0. On nodes, a slot has 1 node unless it is spread. */
typedef struct {
    Shape shape;
    const char *gpu_type; /* such as "gpu:a100"; or NULL for a job that names none */
    /* It is for a job without a node count. With fewer cores or GPUs, such a job is sure to fit
     * only if it asks for less of the rest in proportion. */
    bool is_spread;
} Slot;

/* The shortest are first, and none is within another. The caller frees the array. */
typedef ARRAY(Slot) Slots;

typedef struct {
    Partition *partition;
    JobClass *job_class;
    const ShareNode *membership; /* for slots_of_member */
    int64_t *jobs_seen; /* for slots_of_member, or NULL; grows by the jobs that plans look at */
} SlotQuery;

/* For a job at the end of the queue. Only its class's and partition's time limits apply. */
Slots slots_of_anybody(const Engine *engine, Planner *planner, const SlotQuery *query);

/* For a new job of the membership. Each slot has been tried. Fails if no such job would be
 * accepted, or all would be blocked. */
bool slots_of_member(Engine *engine, Planner *planner, const SlotQuery *query, Slots *slots,
                     Error *error);
