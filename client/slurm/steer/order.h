/* fairshared's order of the jobs that wait in Slurm. */
#pragma once

#include "client/slurm/link.h"
#include "client/slurm/source/controller.h"

typedef ARRAY(const SlurmJob *) JobPointers;

typedef struct {
    char *partition;
    JobPointers jobs; /* the best first, without blocked ones */
} Queue;

/* Empty when zeroed. The jobs are the snapshot's. */
typedef struct {
    ARRAY(Queue) queues;
    JobPointers exhausted; /* blocked for want of balance */
} Order;

typedef struct {
    size_t depth;        /* the most jobs to take from each partition */
    bool with_exhausted; /* this reads the whole queue */
} OrderWish;

/* Reads the projected queue of each partition of the link's cluster. A job with someone else's site
 * factor is left out. The caller frees the order, also on failure. */
bool order_read(Link *link, const Snapshot *snapshot, OrderWish wish, Order *order, Error *error);

void order_free(Order *order);
