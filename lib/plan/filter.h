/* Which jobs could still be offered, for a plan that lists only its offers. It only ever tightens.
 */
#pragma once

#include "lib/limits/excess.h"
#include "lib/plan/profile.h"

/* Zero it once; it keeps its memory from plan to plan. */
typedef struct {
    const Partition *partition;
    int64_t now;
    const PlannedTotals *planned;
    Profile *profile; /* NULL while jobs that do not fit now can be reserved */
    Fit scratch;
} Filter;

/* The bounds for jobs of the membership and class, or NULL for none, as with a NULL filter. They
 * last until the next call. */
const Fit *filter_fit(Filter *filter, const Node *membership, const JobClass *job_class);
