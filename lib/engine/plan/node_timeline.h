/* A node's timeline: exactly what is free on it from now on, for the jobs of one view.
 *
 * It counts running jobs to their limits, this plan's starts and reservations, and the bookings
 * that the view may not use. As in a pool, a project's jobs use its own bookings first and then
 * those of the projects above it, and a booking withholds only its unused part from others. */
#pragma once

#include "lib/engine/model/job_units.h"
#include "lib/engine/plan/plan_nodes.h"

typedef struct NodeTimeline NodeTimeline;

/* The result lasts until the node's timeline is asked for in another view, or the plan takes more
 * of the node. */
const NodeTimeline *node_timeline_of(PlanNodes *plan, const Node *node, View view);

/* Call it for each new hold of the node. */
void node_timeline_update(const PlanNodes *plan, const NodeStatus *status, const NodeKind *kind,
                          const Hold *hold);

/* Sets `least` to what is free throughout the span, which begins now or later. Returns the last
 * time at which one of the common resources fell to that, or else the beginning of the span. */
int64_t node_timeline_least(const NodeTimeline *timeline, Span span, NodeFree *least);

/* The node's room throughout the span. Sets `*until` to a later time, such that the room is the
 * same for every span of that length that begins before it; or to TIME_NEVER. */
int64_t node_timeline_room(const NodeTimeline *timeline, const JobUnits *units, Span span,
                           int64_t *until);

/* What the bookings that hold now leave of the node, if nothing runs on it. */
void node_left_by_bookings(PlanNodes *plan, const Node *node, View view, NodeFree *left);

void node_timeline_free(NodeTimeline *timeline);
