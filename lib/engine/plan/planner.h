/* The inside of a planner, for the explanations and forecasts that watch a plan as it is made. */
#pragma once

#include "lib/engine/plan/order.h"
#include "lib/engine/plan/plan.h"

/* Zero it once; it keeps its memory from plan to plan. */
struct Planner {
    Order order;
    Profile profile;
    PlannedTotals planned;
    Filter filter;
    const Settings *settings;
    PlanKind kind;
    int64_t reservations_left;
    int64_t last_reserved_time;
    bool passed_over; /* a reserved or waiting job has been taken */
};

/* The job whose turn it is, or NULL. It lasts until plan_next. */
const Candidate *plan_peek(Planner *planner);

/* The bounds within which a job of the membership would start if its turn were now, ignoring
 * limits; or NULL if no job would. A NULL membership may use no bookings. The bounds last until the
 * next call. */
const Fit *plan_fit(Planner *planner, const ShareNode *membership);

void planner_free(Planner *planner);
