/* The rules of fit and placement, by looking at every node at every instant.
 *
 * A place is whatever holds resources: a node, a pool, or the cluster with its licences. Each has a
 * plain list of what jobs and bookings take of it. This reads the records of nodes, runs and
 * bookings, and uses none of the engine's units, requests, indexes or timelines. */
#pragma once

#include "lib/engine/commands/engine.h"

typedef struct NaiveFit NaiveFit;

/* A pending job, cut into units, with the places that it may use. */
typedef struct NaiveDemand NaiveDemand;

/* Begins with the cluster's bookings, and no job. */
NaiveFit *naive_fit_create(const Site *site, const Cluster *cluster);
void naive_fit_free(NaiveFit *fit);

void naive_fit_add_started(NaiveFit *fit, const Job *job, int64_t until);

NaiveDemand *naive_demand_create(const NaiveFit *fit, const Job *job, int64_t time_limit);
void naive_demand_free(NaiveDemand *demand);

/* What is taken off the capacity. Each counts all that the one before it does, except that
 * COUNT_JOBS leaves the bookings out. */
typedef enum {
    COUNT_NOTHING,
    COUNT_UNAVAILABLE,
    COUNT_BOOKINGS,
    COUNT_JOBS,
    COUNT_ALL,
} Counting;

/* Whether the job fits throughout the span. */
bool naive_fits(const NaiveFit *fit, const NaiveDemand *demand, Span span, Counting counting);

int64_t naive_earliest_start(const NaiveFit *fit, const NaiveDemand *demand, int64_t not_before);

/* Where a job goes that fits at `start`; NULL if it takes only a pool's common resources. The
 * caller frees it. */
Placement *naive_place(const NaiveFit *fit, const NaiveDemand *demand, int64_t start);

void naive_take(NaiveFit *fit, const Job *job, const Placement *placement, Span span);

/* Whether a booking of the job's partition that the job may use holds now. */
bool naive_has_booking_now(const Job *job, int64_t now);

/* Whether the two partitions share nodes or the cluster's resources, even through others. */
bool naive_are_planned_together(const Site *site, const Partition *a, const Partition *b);
