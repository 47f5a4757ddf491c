/* Finds the earliest time at which a job fits on nodes, by one sweep through the ends of the
 * running jobs.
 *
 * The sweep adds what each job gives back to its nodes, and keeps the sum of the rooms. On most
 * nodes the room only grows. It may also fall on a node with a reservation or a booking ahead, so
 * once such a node could have room, the sweep follows its timeline instead. If the
 * reservations plainly leave no room, the node just waits for the end of the last. */
#pragma once

#include "lib/engine/plan/node_search.h"

/* Zero it once; it keeps its memory from sweep to sweep. */
typedef struct {
    uint64_t number;
    ARRAY(struct SweptNode) nodes;    /* by id */
    ARRAY(struct RoomChange) changes; /* a heap, by time */
} NodeSweep;

/* Returns the earliest time from `not_before` on at which the rooms add up to the units, and sets
 * `rooms` to those at that time. The units must fit the eligible nodes that are up. */
int64_t node_sweep_earliest(NodeSweep *memory, PlanNodes *plan, const NodeQuery *query,
                            int64_t not_before, NodeRooms *rooms);

void node_sweep_free(NodeSweep *sweep);
