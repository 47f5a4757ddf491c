/* A cursor walks the jobs of one subqueue for one plan, best first.
 *
 * Where the jobs' keys stay the same from plan to plan, the cursor reads the subqueue's index.
 * Where the keys are worked out for each plan, call cursor_list, set the keys, and call
 * cursor_restart. The cursor then keeps its jobs in a heap. */
#pragma once

#include "lib/engine/fairshare/account.h"
#include "lib/engine/plan/node_fit.h"
#include "lib/engine/plan/profile.h"
#include "lib/engine/queue/limit_check.h"
#include "lib/engine/queue/queue.h"

/* Which jobs could still be offered, for a plan that lists only its offers. During a plan the
 * filter only becomes stricter. Zero it once; it keeps its memory from plan to plan. */
typedef struct {
    const Partition *partition;
    int64_t now;
    const PlannedTotals *planned;
    Profile *profile;  /* of a pool; NULL for a partition of nodes */
    NodeFit *node_fit; /* NULL if none of the partition's jobs has a request */
    bool only_fitting; /* a job that does not fit now can no longer be reserved */
    bool skips_booked; /* bookings have been seen to block a request */
    bool is_closed;    /* no job can be offered any more */
    Fit scratch;
    Fit result; /* borrows its steps */
} Filter;

/* False if no job beneath the branch can be offered. The filter may be NULL. */
bool filter_may_admit(Filter *filter, const Branch *branch);

/* The bounds for jobs of the membership and class. They last until the next call. Returns NULL if
 * there are no bounds, as for a NULL filter. */
const Fit *filter_fit(Filter *filter, const ShareNode *membership, const JobClass *job_class);

/* A job with its keys. */
typedef struct {
    const Job *job;
    int64_t length; /* see queue_length; 0 while the policy orders the jobs */
    IndexKey key;
    bool is_appraised;
    Appraisal appraisal;
} Candidate;

typedef ARRAY(Candidate) Candidates;

/* What the cursors of one partition share in a plan. */
typedef struct {
    const Partition *partition;
    Filter *filter; /* jobs that the filter refuses are skipped; may be NULL */
    bool by_length;
    size_t steps; /* index pages and jobs looked at */
} Walk;

typedef struct {
    Candidate head; /* the next job, and the first member; head.job is NULL at the end */
    Subqueue *subqueue;
    Walk *walk;
    IndexKey position; /* the head's key in the index */
    IndexKey taken;    /* the last job taken in the policy's order */
    Candidate *listed; /* after cursor_list: a heap of the jobs after the head */
    size_t listed_count;
    ShapeMask *skipped; /* owned, or NULL */
} Cursor;

void cursor_begin(Cursor *cursor, Subqueue *subqueue, Walk *walk);

static inline const Cursor *cursor_of_head(const Candidate *head)
{
    return (const Cursor *)head;
}

/* Whether the filter has come to refuse the head. */
bool cursor_is_refused(const Cursor *cursor);

/* Skips the later jobs that have the head's request and time limit, as far as the index can tell
 * them from others. The walk must have a filter. */
void cursor_skip_like_head(Cursor *cursor);

/* Moves past the head. */
void cursor_advance(Cursor *cursor);

/* Moves the head and the jobs after it to the end of `list`, which must have the capacity. If the
 * cursor is listed already, this only puts the head back among its listed jobs. */
void cursor_list(Cursor *cursor, Candidates *list);

/* Finds the head again, after cursor_list or after Walk.by_length has been set. */
void cursor_restart(Cursor *cursor);
