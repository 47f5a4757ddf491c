/* A partition's pending jobs, arranged for planning.
 *
 * Jobs of one membership and class share a lane, and keep their order in it whatever the fairshare
 * values do. Blocked jobs have lanes of their own, which plans pass over. Lanes hang from branches
 * that mirror the part of the share tree with jobs here. Nothing is sorted across lanes: that is
 * the job of plan/order.h. */
#pragma once

#include "lib/engine/queue/job_index.h"
#include "lib/engine/queue/timers.h"

typedef struct Subqueue {
    const ShareNode *membership;
    const JobClass *job_class;
    bool blocked;
    JobIndex by_policy;
    JobIndex by_length;
    struct Subqueue *next;
} Subqueue;

/* The least key and the highest tier among some jobs. No one job need have both. */
typedef struct {
    IndexKey key;
    int64_t tier;
} BestKey;

typedef struct Branch {
    const ShareNode *node;
    size_t job_count;
    size_t ready_count; /* of those, the ones that are not blocked */
    size_t child_count;
    Resources largest; /* no job beneath it has asked for more */
    BestKey best_key;
    bool is_best_key_stale;
    Corners *corners;    /* of a project's ready jobs, and perhaps some that have left; owned */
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
    size_t part_count;        /* branches and lanes */

    /* The work of appraising the jobs. */
    size_t loss_terms;         /* falls x bins, over the jobs that have a curve */
    size_t default_curve_bins; /* bins, over the others */
} Queue;

/* What the queues of all partitions share. Empty when zeroed. */
typedef struct QueueState {
    Timers timers;
    size_t counter_count; /* of all limits; see limit_check.h */
} QueueState;

/* The job's membership, class, shape, value, duration and seat must stay as they are until it is
 * removed. */
void queue_insert(Queue *queue, Job *job, QueuePosition position);
void queue_remove(Queue *queue, Job *job);

/* The branch of a node, or NULL if no job beneath it is here. */
Branch *queue_branch(const Queue *queue, const ShareNode *node);

/* Call when the tier of a class may have changed. */
void queue_note_tiers(Queue *queue);

IndexKey queue_policy_key(const Job *job);

static inline int64_t queue_key_precedence(const IndexKey *key)
{
    return PRECEDENCE_OVERDUE - key->major;
}

/* What backfill.order takes a job by, least first: the seconds that it is expected to run, for
 * `smallest` times its billing weight. */
int64_t queue_length(const Job *job);

/* Frees the structure, not the jobs. */
void queue_free(Queue *queue);

/* Works it out anew if it is stale, so this is not const. */
const BestKey *branch_best_key(Branch *branch);

/* False if the corners rule out every ready job beneath the branch. */
bool branch_may_fit(const Branch *branch, const Fit *fit);

/* Call when they misled: takes a project's corners anew from its children's. */
void branch_mend_corners(Branch *branch);

/* Whether a ready job beneath the branch does fit. Mends the corners that mislead it. */
bool branch_has_fit(Branch *branch, const Fit *fit);
