/* Yields a partition's pending jobs, best first, while a plan charges the ones that it starts.
 *
 * Each lane offers its next job, and each branch keeps a heap of its children by their best offers.
 * A branch is opened only when its best job could be the next. A charge moves a whole subtree
 * alike, so only the heaps on the job's own path need mending. The cost is the top projects to
 * begin, then the children of each branch that is opened, and a few comparisons per level for each
 * job.
 *
 * Net values and learned durations change from plan to plan, so with them each job is looked at. */
#pragma once

#include "lib/engine/plan/cursor.h"

struct OrderEntry;

/* A branch of the share tree, with what the plan has charged it so far. */
typedef struct {
    const ShareNode *node; /* NULL for the root */
    ShareState own;
    Usage beneath; /* of all the node's children, with jobs or without */
} BranchShare;

/* Zero it once; it keeps its memory from plan to plan. */
typedef struct {
    ARRAY(struct OrderEntry) entries;
    ARRAY(struct OrderEntry *) heaps; /* one stretch for each branch */
    ARRAY(BranchShare) shares;        /* one for each branch met, if the policy ranks nodes */
    ARRAY(Cursor) cursors;            /* a membership's are side by side */
    Candidates listed;
    const Partition *partition;
    const ShareNodeList *top_projects;
    const Policy *policy;
    ShareReader reader;
    Walk walk;
} Order;

/* The engine must not change while the order is in use. With a filter, which is borrowed, blocked
 * jobs and those that it refuses are passed over. */
void order_begin(Order *order, const Site *site, const Partition *partition, Filter *filter);

/* Opens every branch, so that `stakes` has them all. */
void order_open_all(Order *order);

/* The best job not yet taken, or NULL. It lasts until the order is next used. */
const Candidate *order_best(Order *order);

/* Takes the job that order_best gave, and charges its path. */
void order_take(Order *order, int64_t charge);

/* From now on the least length goes first; see queue_length. */
void order_by_length(Order *order);

/* Call when the filter has tightened for most jobs. It saves finding that out job by job. */
void order_narrow(Order *order);

void order_free(Order *order);
