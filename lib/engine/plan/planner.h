/* The inside of a planner, for the explanations and forecasts that watch a plan as it is made. */
#pragma once

#include "lib/engine/plan/order.h"
#include "lib/engine/plan/plan.h"

/* One of the partitions that a plan is for. */
typedef struct {
    Walk walk; /* has the partition; first, so that pointers convert both ways */
    Filter filter;
    Profile profile; /* of a pool */
    Order *order;    /* shared with the partitions of the same domain and policy */
    PlanKind kind;
    int64_t reservations_left;
    int64_t last_reserved_time;
    bool passed_over; /* a reserved or waiting job of it has been taken */
} PartitionPlan;

/* Zero it once; it keeps its memory from plan to plan. */
struct Planner {
    ARRAY(PartitionPlan) parts;
    size_t part_count; /* those in use */
    ARRAY(Order) orders;
    size_t order_count;
    PartitionPlan *own; /* of the partition that was asked for */
    bool yields_all;    /* plan_next also gives the other partitions' decisions */
    PlannedTotals planned;
    /* Since the plan last took anything: the jobs whose reservations would have exceeded a limit.
     */
    ARRAY(Decision) over_limit;
    NodeFit *node_fit; /* NULL if no job has a request */
    int64_t now;
    bool passed_over; /* in any partition */
};

/* The job that plan_next will decide next, or NULL. It lasts until then. This first decides the
 * jobs of other partitions that come before it. */
const Candidate *plan_peek(Planner *planner);

/* Decides the job that plan_peek has just given. With `yields_all`, use this after plan_peek: a
 * second peek may skip a job of another partition that the first has found not to fit. */
void plan_take_turn(Planner *planner, const Candidate *best, Decision *decision);

/* The bounds on a pool's common resources within which a job of the membership would start if its
 * turn were now, ignoring limits; or NULL if no job would. On nodes they are boundless: ask
 * node_fit.h as well. A NULL membership may use no bookings. The bounds last until the next call.
 */
const Fit *plan_fit(Planner *planner, const ShareNode *membership);

void planner_free(Planner *planner);
