/* The rules of order, as one comparison of two jobs, for the naive planner.
 *
 * Shares, decayed usage, net values and learned guesses are checked by other tests. This model
 * takes them from the engine, because separate arithmetic would round ties differently. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/model/job.h"

typedef struct {
    int64_t submit_time;
    int64_t serial;
} SubmissionKey;

typedef struct {
    const Job *job;
    int64_t limit;
    bool blocked;
    bool exhausted;
    bool overdue;
    bool by_length; /* its partition has made its reservations, and backfills by length */
    size_t depth;
    int64_t *path; /* node ids, from the top project down */

    int64_t length; /* this and the rest come from naive_prepare */
    double net_value;
    SubmissionKey submission;
} NaiveJob;

typedef ARRAY(NaiveJob) NaiveQueue;

typedef struct {
    int64_t value;
    bool goes_last;
    long double target;
    long double usage;
    long double children_usage;
    NaiveJob *best; /* beneath it */
} NaiveNode;

typedef struct {
    const Engine *engine;
    const Domain *domain;
    const Policy *policy;
    NaiveQueue queue; /* the pending jobs of the partitions that have this domain and policy */
    NaiveNode *nodes; /* by node id, with the root at 0 */
} NaiveOrder;

NaiveOrder naive_order_begin(const Engine *engine, const Partition *partition);
void naive_order_free(NaiveOrder *order);

/* For the whole queue, before any job is taken. */
void naive_prepare(NaiveOrder *order);

/* The job that goes first, or NULL if the queue is empty. */
NaiveJob *naive_best(NaiveOrder *order);

/* Compares the best jobs of two orders. */
bool naive_head_goes_before(const NaiveJob *a, const NaiveJob *b);

void naive_charge(NaiveOrder *order, const NaiveJob *candidate, const Placement *placement);
