/* Walks the jobs of one lane for one plan, best first.
 *
 * Where the keys hold from plan to plan, it reads the lane's index. Where they are worked out for
 * the plan, it first lists the jobs, and keeps the list as a heap. */
#pragma once

#include "lib/engine/fairshare/policy.h"
#include "lib/engine/plan/profile.h"
#include "lib/engine/queue/limit_check.h"
#include "lib/engine/queue/queue.h"

/* Zero it once; it keeps its memory from plan to plan. */
typedef struct {
    const Partition *partition;
    int64_t now;
    const PlannedTotals *planned;
    Profile *profile; /* NULL while jobs that do not fit now can be reserved */
    Fit scratch;
} Filter;

/* False if no job beneath the branch can be offered. The filter may be NULL. */
static inline bool filter_may_admit(const Filter *filter, const Branch *branch)
{
    return filter == NULL || filter->profile == NULL ||
           branch_may_fit(branch, &filter->profile->fit);
}

/* The bounds for jobs of the membership and class, or NULL for none, as with a NULL filter. They
 * last until the next call. */
const Fit *filter_fit(Filter *filter, const ShareNode *membership, const JobClass *job_class);

/* A job with its keys. */
typedef struct {
    const Job *job;
    int64_t length; /* see queue_length; 0 while jobs go by the policy */
    IndexKey key;
    bool is_appraised;
    Appraisal appraisal;
} Candidate;

typedef ARRAY(Candidate) Candidates;

/* What the cursors of one plan share. */
typedef struct {
    Filter *filter; /* or NULL: jobs that it refuses are passed over */
    bool by_length;
    size_t steps; /* index pages and jobs looked at */
} Walk;

typedef struct {
    Candidate head; /* its job is NULL when there are no more */
    Subqueue *subqueue;
    IndexKey position; /* the head's, in the index */
    IndexKey taken;    /* the last job taken in the policy's order */
    Candidate *listed; /* once listed: the jobs after the head */
    size_t listed_count;
} Cursor;

void cursor_begin(Cursor *cursor, Subqueue *subqueue, Walk *walk);

/* Moves past the head. */
void cursor_advance(Cursor *cursor, Walk *walk);

/* Moves the head and all after it to `listed`, at the end of `list`, which must have room. The
 * caller may then change their keys, and calls cursor_restart. Does nothing but put the head back
 * if the cursor is listed already. */
void cursor_list(Cursor *cursor, Walk *walk, Candidates *list);

/* Finds the head anew, after cursor_list or once the walk goes by length. */
void cursor_restart(Cursor *cursor, Walk *walk);
