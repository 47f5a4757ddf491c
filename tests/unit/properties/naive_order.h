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
    const Partition *partition;
    const Engine *engine;
    NaiveNode *nodes; /* by node id, with the root at 0; the caller frees them */
} NaiveOrder;

NaiveOrder naive_order_begin(const Engine *engine, const Partition *partition);

/* For the whole queue, before any job is taken. */
void naive_prepare(const NaiveOrder *order, NaiveQueue *queue);

/* The job that goes first. The queue must not be empty. */
NaiveJob *naive_best(NaiveOrder *order, const NaiveQueue *queue, bool by_length);

void naive_charge(NaiveOrder *order, const NaiveJob *candidate);
