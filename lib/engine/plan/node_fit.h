/* Whether, when and where a job's request fits, as one plan uses up the nodes and the named
 * resources. The common resources of a pool are counted by profile.h instead.
 *
 * Call node_fit_begin. For each job that has a request, ask node_fit_now or node_fit_earliest. Then
 * call node_fit_place and node_fit_take.
 *
 * Within a plan, what is free only shrinks. So the fit remembers for each request the longest time
 * limit with which it may still start, and most jobs are refused without a look at a node.
 *
 * A site has one fit, since that holds the index of the nodes. So it has one plan at a time. */
#pragma once

#include "lib/engine/queue/job_index.h"
#include "lib/engine/queue/limit_check.h"

typedef struct NodeFit NodeFit;

NodeFit *node_fit_create(void);
void node_fit_free(NodeFit *fit);

/* Brings the index of the nodes up to date, which node_fit_begin also does. A process calls this
 * before it forks, so that each child need not. It ends any plan. */
void node_fit_sync(NodeFit *fit, const Site *site);

void node_fit_begin(NodeFit *fit, const Site *site, const Cluster *cluster);

/* The nodes among which to place a run that no plan places: the first that would hold it if idle,
 * and with `counts_runs` also the first that have room now. They are about as many as it takes,
 * unless it has a node list. This ends any plan. The caller frees the array. */
NodeList node_fit_candidates(NodeFit *fit, const Site *site, const ResourceRequest *request,
                             bool counts_runs);

/* What the functions below need to know of a job, which may be an imagined one. */
typedef struct {
    const ResourceRequest *request;
    int64_t time_limit;
    const ShareNode *membership; /* NULL may use no bookings */
} Demand;

/* For a pending job that has a request. */
static inline Demand demand_of_job(const Job *job)
{
    return (Demand){job_request(job), job->shape.time_limit, job->membership};
}

/* Whether it can start now for its whole limit, and delay no reservation or booking. */
bool node_fit_now(NodeFit *fit, const Demand *demand);

/* The earliest time from `not_before` on at which it fits. The request must be FITS_AVAILABLE. */
int64_t node_fit_earliest(NodeFit *fit, const Demand *demand, int64_t not_before);

/* Where it goes. `start` is now if it fits now, or else what node_fit_earliest has just returned.
 * The caller frees the placement, or gives it to node_fit_take. */
Placement *node_fit_place(NodeFit *fit, const Demand *demand, int64_t start);

/* Takes over the placement, which then lasts until the next plan or command. */
void node_fit_take(NodeFit *fit, const Job *job, int64_t start, Placement *placement);

/* The shapes of the partition's jobs that may still be offered to the membership: with
 * `only_fitting`, those that may start now, and otherwise those that bookings do not block. The
 * result lasts as long as the plan, and only becomes stricter. */
const ShapeFilter *node_fit_shapes(NodeFit *fit, const Partition *partition,
                                   const ShareNode *membership, bool only_fitting);

/* Whether all memberships beneath the project or membership may use the same bookings. */
bool node_fit_is_alike_beneath(const NodeFit *fit, const ShareNode *ancestor);

/* Why a job does not fit now. */
typedef struct {
    Reason reason;          /* REASON_RESOURCES, REASON_RESERVATION or REASON_BOOKING */
    const char *lacking;    /* with the first: the name of a resource */
    const Booking *booking; /* with the last */
} Misfit;

Misfit node_fit_explain(NodeFit *fit, const Demand *demand);

/* If the bookings that hold now leave too little for it, even if nothing else runs, this returns
 * one of them. Otherwise NULL. */
const Booking *node_fit_blocking_booking(NodeFit *fit, const Demand *demand);

/* For REASON_RESERVATION: the reserved job at whose time it would cease to fit, and that time. */
const Job *node_fit_delayed_job(NodeFit *fit, const Demand *demand, int64_t *reserved_time);

/* What the membership's jobs could hold on a node from now on for that long, at this point of the
 * plan. The node may be a pooled one that has a kind. */
void node_fit_free_on(NodeFit *fit, const Node *node, const ShareNode *membership,
                      int64_t time_limit, NodeFree *free);

/* What is free on the node at this instant and this point of the plan, whatever is booked. */
void node_fit_free_now(NodeFit *fit, const Node *node, NodeFree *free);

/* Whether a job with that placement, which may be NULL, takes anything that the request could. */
bool node_fit_competes(const Job *job, const Placement *placement, const ResourceRequest *request);

/* Whether a booking of the partition that the membership's jobs may use holds now. */
bool node_fit_has_booking_for(const NodeFit *fit, const Partition *partition,
                              const ShareNode *membership);
bool node_fit_has_project_bookings(const NodeFit *fit);
