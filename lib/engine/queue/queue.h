/* A partition's pending jobs, arranged for planning.
 *
 * Jobs of one membership and class share a lane, and keep their order in it whatever the fairshare
 * values do. Blocked jobs have lanes of their own, which plans pass over. Lanes hang from branches
 * that mirror the part of the share tree with jobs here. Nothing is sorted across lanes: that is
 * the job of plan/order.h. */
#pragma once

#include "lib/engine/queue/branch.h"

/* A job's precedence in its lane is its priority, or one of these. */
enum {
    PRECEDENCE_OVERDUE = 256, /* past order.max_wait */
    PRECEDENCE_EXPEDITED,
};

/* Where a job belongs in the queue, apart from its membership and class. */
typedef struct {
    uint16_t precedence;
    bool blocked;
    bool exhausted; /* alike for all of a membership's jobs */
    bool by_length; /* also indexed for backfill.order, at `length` */
    int64_t length;
} QueuePosition;

/* Empty when zeroed. */
typedef struct {
    Branch root;
    ARRAY(Branch *) branches; /* by node id; NULL where there are no jobs */
    size_t part_count;        /* branches and lanes */

    /* The work of appraising the jobs. */
    size_t loss_terms;         /* falls x bins, over the jobs that have a curve */
    size_t default_curve_bins; /* bins, over the others */
} Queue;

/* The job's membership, class, shape, value, duration and seat must stay as they are until it is
 * removed. */
void queue_insert(Queue *queue, struct Job *job, QueuePosition position);
void queue_remove(Queue *queue, struct Job *job);

/* The branch of a node, or NULL if no job beneath it is here. */
Branch *queue_branch(const Queue *queue, const struct ShareNode *node);

/* Call when the tier of a class may have changed. */
void queue_note_tiers(Queue *queue);

IndexKey queue_policy_key(const struct Job *job);

static inline int64_t queue_key_precedence(const IndexKey *key)
{
    return PRECEDENCE_OVERDUE - key->major;
}

/* What backfill.order takes a job by, least first: the seconds that it is expected to run, for
 * `smallest` times its billing weight. */
int64_t queue_length(const struct Job *job);

/* Frees the structure, not the jobs. */
void queue_free(Queue *queue);
