/* Which bookings are in the way of a request, and what those that hold now leave for it even if
 * nothing else runs. A request for which they leave too little is blocked. */
#pragma once

#include "lib/engine/model/resource_request.h"
#include "lib/engine/plan/plan_nodes.h"

/* Whether the use takes anything that the request could take. */
bool planned_use_competes(const PlannedUse *use, const ResourceRequest *request);

/* The first booking to begin within the time limit that withholds something from the request, or
 * NULL. */
const Booking *node_bookings_first(const PlanNodes *plan, const ResourceRequest *request,
                                   int64_t time_limit, View view);

/* The room that the bookings that hold now leave on a node, which may be a pooled one. */
int64_t node_bookings_room_on(PlanNodes *plan, const JobUnits *units, const Node *node, View view);

/* For one plan and view: how many nodes of each kind are booked now. Empty `counts` for a new
 * plan, and free it at the end. */
typedef struct {
    ARRAY(int64_t) counts;
    bool any_is_partial;
} BookedNodes;

/* The same over all of the request's nodes. The result is exact unless it is enough. */
int64_t node_bookings_room(PlanNodes *plan, BookedNodes *booked, const ResourceRequest *request,
                           View view);
