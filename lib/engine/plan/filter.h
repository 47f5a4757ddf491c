/* Which jobs could still be offered, for a plan that lists only its offers. It only ever tightens.
 */
#pragma once

#include "lib/engine/plan/profile.h"
#include "lib/engine/queue/branch.h"
#include "lib/engine/queue/limit_check.h"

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
