/* Places what no plan has placed: a start that a resource manager reports, and a booking.
 *
 * A start is recorded whatever it overfills, so these functions never refuse a job. Each returns
 * NULL for a job that needs no placement. The caller frees the result. */
#pragma once

#include "lib/engine/plan/plan.h"

/* Where a plan starts a pending job now. NULL if none does, or if the plan would be slow. Call
 * engine_refresh first. This ends any plan. */
Placement *placing_as_offered(Planner *planner, const Site *site, const Job *job);

/* For a pending job that starts now, on nodes that are not named. It goes where a plan starts it.
 * If no plan does, it goes where it fits now, or else overfills nodes. Call engine_refresh first.
 * This ends any plan. */
Placement *placing_by_plan(Planner *planner, const Site *site, const Job *job);

/* What the functions below need to know of a job or a past run. */
typedef struct {
    const Partition *partition;
    Resources size;
    const Requirements *requirements;
    bool is_past; /* it does not run now, so what runs now says nothing about its nodes */
} Placeable;

static inline Placeable placeable_of_job(const Job *job)
{
    return (Placeable){job->partition, job->shape.size, job->requirements, false};
}

/* Spreads the job over the nodes, which are sorted by id. Each gets a unit, and then they are
 * filled in the placement order. If the number of nodes does not suit the job's units, its totals
 * are divided by that number. In a pool, `nodes` is ignored.
 *
 * With no nodes, this chooses among the eligible ones, and ignores reservations and bookings. It
 * then ends any plan. */
Placement *placing_on_nodes(const Site *site, const Placeable *job, const NodeList *nodes);

/* As placing_on_nodes, for a job with a new size that keeps the nodes of `placement`. If that has
 * none, the result has none either. */
Placement *placing_again(const Placeable *job, const Placement *placement);

/* For a placement whose nodes and amounts are stated: adds the job's pooled resources, and the
 * types and other named resources on the nodes for which none are stated. */
void placing_complete(const Placeable *job, Placement *placement);

/* Chooses the nodes and the types for a booking of amounts, as for a job of that size. A number of
 * nodes without cores means whole nodes. It avoids the other bookings, and if it can, the jobs that
 * may still run. Fails if the other bookings leave too little. Downtime may overlap them. */
bool placing_for_booking(const Site *site, Booking *booking, const Requirements *requirements,
                         Error *error);
