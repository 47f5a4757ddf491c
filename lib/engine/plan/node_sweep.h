/* Finds the earliest time at which a job fits on nodes, by one sweep through the ends of the
 * running jobs.
 *
 * The sweep adds what each job gives back to its nodes, and keeps the sum of the rooms. On most
 * nodes the room only grows. It may also fall on a node with a reservation or a booking ahead, so
 * once such a node could have room, the sweep follows its timeline instead. If the
 * reservations plainly leave no room, the node just waits for the end of the last.
 *
 * A job that needs most of the nodes fits only when most jobs have ended, so its sweep begins near
 * the end. */
#pragma once

#include "lib/engine/plan/node_search.h"

/* Zero it once; it keeps its memory from sweep to sweep. */
typedef struct {
    uint64_t number;
    ARRAY(struct SweptNode) nodes;    /* by id */
    ARRAY(uint32_t) met;              /* the ids of those that may have room */
    ARRAY(struct RoomChange) changes; /* a heap, by time */
} NodeSweep;

/* Returns the earliest time from `not_before` on at which the rooms add up to the units, and sets
 * `rooms` to those at that time. `idle_room` is what the eligible nodes that are up hold when idle,
 * and must be enough. */
int64_t node_sweep_earliest(NodeSweep *memory, PlanNodes *plan, const NodeQuery *query,
                            int64_t idle_room, int64_t not_before, NodeRooms *rooms);

void node_sweep_free(NodeSweep *sweep);
