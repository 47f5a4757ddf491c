/* Finds the nodes on which a job can start now, and turns chosen nodes into a placement.
 *
 * A job takes nodes, each up to its room, in the placement order. That is ascending by
 *
 *     weight, configured GPUs, configured cores, GPUs free now, cores free now, id.
 *
 * So jobs keep off GPU nodes and large nodes while they can, and fill nodes that are in use before
 * they touch an idle one. */
#pragma once

#include "lib/engine/model/resource_request.h"
#include "lib/engine/plan/plan_nodes.h"

typedef struct {
    const Eligibility *eligibility;
    const JobUnits *units;
    int64_t time_limit;
    View view;
} NodeQuery;

typedef struct {
    int64_t room;
    const NodeKind *kind;
    int64_t free_gpus;
    int64_t free_cores;
    int64_t id;
} NodeRoom;

typedef ARRAY(NodeRoom) NodeRooms;

NodeRoom node_room_of(const PlanNodes *plan, int64_t id, int64_t room);

/* Whether `a` comes before `b` in the placement order. */
bool node_room_is_before(const NodeRoom *a, const NodeRoom *b);

/* Whether the rooms from now on add up to the units. */
bool node_search_fits(PlanNodes *plan, const NodeQuery *query);

/* The same, and sets `rooms` to nodes among which are the first that hold the units. */
bool node_search_find(PlanNodes *plan, const NodeQuery *query, NodeRooms *rooms);

/* Adds the first of the rooms that hold the units to the placement, for a job that starts at that
 * time. The rooms must add up to the units. This reorders and changes them. */
void node_rooms_place(PlanNodes *plan, const NodeQuery *query, NodeRooms *rooms, int64_t start,
                      Placement *placement);
