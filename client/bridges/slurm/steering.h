/* Makes Slurm follow fairshared's order of the pending jobs, and undoes that again.
 *
 * Slurm adds a job's site factor to the weighted sum that is its priority. The bridge gives each
 * steered job a level, and turns the level into a site factor. The step between two levels is
 * larger than the largest possible sum, so the levels alone decide Slurm's order.
 *
 * Steering touches only the site factors and holds that are the bridge's own, and is safe to
 * repeat. */
#pragma once

#include "client/bridges/core/bridge.h"
#include "client/bridges/slurm/source.h"

typedef struct {
    int64_t step;   /* between the site factors of two neighbouring levels */
    int64_t levels; /* how many there are; they are numbered from 1 */
} FactorScale;

/* Fails if Slurm's settings do not allow steering. The message names the setting to change. */
bool steering_compute_scale(const SlurmState *slurm, FactorScale *scale, Error *error);

typedef ARRAY(const SlurmJob *) JobPointers;

typedef struct {
    char *partition;  /* lasts until the partitions are next listed */
    JobPointers jobs; /* the best first, without the blocked ones */
} Queue;

/* fairshared's order. Empty when zeroed. The jobs belong to the snapshot. */
typedef struct {
    ARRAY(Queue) queues;
    JobPointers exhausted; /* the jobs that are blocked because their project has no balance left */
} Order;

typedef struct {
    size_t depth;        /* the most jobs to take from each partition */
    bool with_exhausted; /* also fill in Order.exhausted, which needs the whole queue */
} OrderQuery;

/* Reads the projected queue of each partition of the bridge's cluster. A job whose site factor
 * someone else has set is left out. The caller frees the order, also on failure. */
bool order_read(DaemonClient *daemon, const Snapshot *snapshot, OrderQuery query, Order *order,
                Error *error);

void order_free(Order *order);

/* The functions of the bridge core's Steering. The context is a SlurmState. */
bool steering_steer(void *context, DaemonClient *daemon, Mode mode, bool *has_begun, Error *error);
bool steering_let_go(void *context, Error *error);
