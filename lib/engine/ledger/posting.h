/* Posts usage against allocations, in the month in which it ran.
 *
 * A closing never changes. So what turns up for a closed month is posted in the first open month of
 * that year, and not at all once the year is closed. A run remembers what has been posted of it,
 * since a closing posts the runs that are still going. */
#pragma once

#include "lib/engine/model/site.h"

/* The lineage's accounts must last until the engine's changes are cleared. */
void posting_add(Site *site, const Lineage *lineage, MonthUsage ran);

/* Posts what a started job has run up to the end of `month`. */
void posting_close_month(Site *site, Run *run, Month month);

/* Posts the rest of a run that has ended. */
void posting_settle(Site *site, Run *run);

/* Posts the opposite of all that a settled run has used. */
void posting_take_back(Site *site, const Run *run);

/* Enters a run in the accruals of its projects, or takes it out. It must not change meanwhile. */
void accrual_add(Run *run, int64_t now);
void accrual_remove(const Run *run);
