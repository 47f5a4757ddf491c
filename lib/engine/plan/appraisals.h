/* Gives listed jobs the keys that their net values call for, once for a plan.
 *
 * Blocked jobs are not appraised and count for nothing in the others' values. Overdue and expedited
 * ones count, and keep their order of submission. */
#pragma once

#include "lib/engine/plan/cursor.h"

/* The candidates are all of a partition's, with each membership's side by side.
 *
 * Under a policy that appraises, the lower net value goes first, and blocked jobs last. Under
 * order.within_user a membership's jobs trade places within each tier: the best takes the place of
 * the first submitted, and so on. So the membership stands against others as it would anyway. */
void appraisals_rank(const Settings *settings, Candidate *candidates, size_t count, int64_t now);
