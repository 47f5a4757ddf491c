/* Posts usage against allocations, in the month in which it ran.
 *
 * A closing never changes. So what turns up for a closed month is posted in the first open month of
 * that year, and not at all once the year is closed. A run remembers what has been posted of it,
 * since a closing posts the runs that are still going. */
#pragma once

#include "lib/engine/model/domain.h"
#include "lib/engine/model/run.h"

/* Where usage that ran in `*month` is posted. False if nowhere. */
bool posting_month(const Domain *domain, Month *month);

/* The lineage's accounts must last until the engine's changes are cleared. */
void posting_add(struct Engine *engine, const Lineage *lineage, MonthUsage ran);

/* What a run has used up to `time` in that month, and is not yet posted. It may be negative. */
int64_t posting_owed(const Calendar *calendar, const Run *run, Month month, int64_t time);

/* Posts what a started job has run up to the end of `month`. */
void posting_close_month(struct Engine *engine, Run *run, Month month);

/* Posts the rest of a run that has ended. */
void posting_settle(struct Engine *engine, Run *run);

/* Posts the opposite of all that a settled run has used. */
void posting_take_back(struct Engine *engine, const Run *run);

/* Enters a run in the accruals of its projects, or takes it out. It must not change meanwhile. */
void accrual_add(Run *run, int64_t now);
void accrual_remove(const Run *run);
