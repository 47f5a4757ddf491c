/* The few nodes among which a run is placed if it names none, and either fits nowhere or is over.
 * Private to node_fit.h. */
#pragma once

#include "lib/engine/plan/node_search.h"

/* The first nodes in the placement order that hold the request when they are idle, or else
 * enough to overfill. They are eligible and up; or failing that, eligible; or the partition's. The
 * plan must be in sync with the site. The caller frees the array. */
NodeList node_candidates_when_idle(const PlanNodes *plan, const ResourceRequest *request);

/* Adds the first eligible nodes that have room now, whatever is booked. The plan must have just
 * begun. */
void node_candidates_add_free(PlanNodes *plan, const ResourceRequest *request, NodeList *nodes);
