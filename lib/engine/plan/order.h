/* Yields the pending jobs of partitions that have one domain and one policy, best first, while a
 * plan charges the jobs that it starts. Call order_reset, order_add_partition for each,
 * order_begin, and then order_best and order_take in turn.
 *
 * Each subqueue offers its next job, and each branch keeps a heap of its children by their best
 * offers. A branch is opened only when its best job could be the next. A charge moves a whole
 * subtree alike, so only the heaps on the job's own path need to be reordered. So a plan pays for
 * the top projects, for the children of each branch that it opens, and for a few comparisons per
 * level for each job.
 *
 * Net values and learned durations change from plan to plan. A plan that uses them looks at every
 * job. */
#pragma once

#include "lib/engine/plan/cursor.h"

struct OrderEntry;

/* The share state of a branch's node, including what the plan has charged it so far. */
typedef struct {
    const ShareNode *node; /* NULL for the root */
    ShareState own;
    Usage beneath; /* the usage of all the node's children, even those without jobs */
} BranchShare;

/* Zero it once; it keeps its memory from plan to plan. */
typedef struct {
    ARRAY(struct OrderEntry) entries;
    ARRAY(struct OrderEntry *) heaps; /* the heaps of all open branches, one after another */
    ARRAY(BranchShare) shares;        /* one for each branch seen, if the policy ranks nodes */
    ARRAY(Cursor) cursors;            /* those of one membership and partition are side by side */
    Candidates listed;
    ARRAY(Walk *) walks;        /* one for each partition; borrowed */
    ARRAY(size_t) node_entries; /* with several partitions: by node id, where its entry may be */
    const Site *site;
    const Domain *domain;
    const Policy *policy;
    ShareReader reader;
} Order;

void order_reset(Order *order, const Domain *domain, const Policy *policy);

/* With a filter in the walk, the order skips the partition's blocked jobs and those that the filter
 * refuses. */
void order_add_partition(Order *order, Walk *walk);

/* The engine must not change while the order is in use. */
void order_begin(Order *order, const Site *site);

/* Opens every branch, so that `shares` has them all. */
void order_open_all(Order *order);

/* The best job not yet taken, or NULL. It lasts until the order is next used. */
const Candidate *order_best(Order *order);

/* Takes the job that order_best gave, and charges the nodes on its path. */
void order_take(Order *order, int64_t charge);

/* From now on the least length goes first among that partition's jobs; see queue_length. */
void order_by_length(Order *order, Walk *walk);

/* Drops the jobs that the filter now refuses. When it refuses most, this is quicker than finding
 * that out job by job. */
void order_narrow(Order *order);

void order_free(Order *order);
