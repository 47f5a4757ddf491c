/* Yields a partition's pending jobs, best first, while a plan charges the ones that it starts.
 *
 * Each lane offers its next job, and each branch keeps a heap of its children by their best offers.
 * A charge moves a whole subtree alike, so only the heaps on the job's own path need mending. The
 * cost is the active memberships to begin, then a few comparisons per level for each job. */
#pragma once

#include "lib/queue/shape.h"

struct Job;
struct OrderEntry;
struct Partition;
struct Policy;

/* Zero it once; it keeps its memory from plan to plan. */
typedef struct {
    ARRAY(struct OrderEntry) entries;
    ARRAY(struct OrderEntry *) heaps; /* one stretch for each branch */
    const struct Policy *policy;
    const Fit *fit;
    bool by_length;
    size_t steps; /* index pages and jobs looked at since order_begin */
} Order;

/* The engine must not change while the order is in use. */
void order_begin(Order *order, const struct Partition *partition, int64_t now, bool with_blocked);

/* The best job not yet taken, or NULL. */
const struct Job *order_best(Order *order);

/* Takes the job that order_best gave, and charges its path. */
void order_take(Order *order, int64_t charge);

/* From now on the shortest time limit goes first. The jobs must be seated by length. */
void order_by_length(Order *order);

/* From now on passes over the jobs that `fit` refuses. It is borrowed, and may only tighten. */
void order_narrow(Order *order, const Fit *fit);

void order_free(Order *order);
