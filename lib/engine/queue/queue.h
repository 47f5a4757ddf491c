/* A partition's pending jobs, arranged for planning.
 *
 * The jobs of one membership and class form a subqueue. Their order in it does not depend on
 * fairshare values, so no charge reorders it. Blocked jobs have subqueues of their own, which plans
 * skip.
 *
 * Subqueues hang from branches. There is one branch for each node of the share tree that has
 * pending jobs beneath it. A branch sums up those jobs by their best key and their corners, so a
 * plan can leave most branches unopened. Nothing is sorted across subqueues here; plan/order.h does
 * that. */
#pragma once

#include "lib/engine/queue/job_index.h"
#include "lib/engine/queue/node_use.h"
#include "lib/engine/queue/timers.h"

typedef struct Subqueue {
    const ShareNode *membership;
    const JobClass *job_class;
    bool blocked;
    JobIndex by_policy;
    JobIndex by_length;
    struct Subqueue *next;
} Subqueue;

/* The least key and the highest tier among some jobs. The two may come from different jobs. */
typedef struct {
    IndexKey key;
    int64_t tier;
} BestKey;

typedef struct Branch {
    const ShareNode *node;
    size_t job_count;
    size_t ready_count; /* the jobs that are not blocked */
    size_t child_count;
    Resources largest; /* no job beneath it has asked for more */
    BestKey best_key;
    bool is_best_key_stale;
    Corners *corners;    /* of a project's ready jobs, and perhaps of some that have left; owned */
    Subqueue *subqueues; /* of a membership */
    struct Branch *parent;
    struct Branch *children;
    struct Branch *prev;
    struct Branch *next;
} Branch;

/* Empty when zeroed. */
typedef struct Queue {
    Branch root;
    ARRAY(Branch *) branches; /* by node id; NULL where there are no jobs */
    size_t part_count;        /* the number of branches and subqueues */
    uint32_t jobs_by_bit[SHAPE_BITS];

    /* These two measure the work of appraising the jobs under llv. */
    size_t loss_terms;         /* falls x bins, summed over the jobs that have a curve */
    size_t default_curve_bins; /* bins, summed over the other jobs */
} Queue;

/* What the queues of all partitions share. Empty when zeroed. */
typedef struct QueueState {
    Timers timers;
    NodeUse node_use;
    size_t counter_count; /* of all limits; see limit_check.h */
} QueueState;

/* The job's membership, class, shape, value, duration and position must not change until the job is
 * removed. The queue chooses the position's shape_bit, and counts the job in its request's limits.
 */
void queue_insert(Queue *queue, Job *job, QueuePosition position);
void queue_remove(Queue *queue, Job *job);

/* The branch of a node, or NULL if no job beneath it is here. */
Branch *queue_branch(const Queue *queue, const ShareNode *node);

/* Call when the tier of a class may have changed. */
void queue_note_tiers(Queue *queue);

/* Whether all jobs that have this job's shape_bit have its request and its time limit. */
bool queue_bit_is_exact(const Queue *queue, const Job *job);

IndexKey queue_policy_key(const Job *job);

static inline int64_t queue_key_precedence(const IndexKey *key)
{
    return PRECEDENCE_OVERDUE - key->major;
}

/* The number by which backfill.order sorts a job, least first. It is the seconds that the job is
 * expected to run. Under `smallest`, that is multiplied by the job's billing weight. */
int64_t queue_length(const Job *job);

/* Frees the structure, not the jobs. */
void queue_free(Queue *queue);

/* The branch is not const, because a stale key is worked out again. */
const BestKey *branch_best_key(Branch *branch);

/* False if the corners rule out every ready job beneath the branch. */
bool branch_may_fit(const Branch *branch, const Fit *fit);

/* Works out a project's corners again from its children's. Call it when the corners admitted a fit
 * and no job did. */
void branch_tighten_corners(Branch *branch);

/* Whether a ready job beneath the branch really fits. It tightens any corners that misled it. */
bool branch_has_fit(Branch *branch, const Fit *fit);
