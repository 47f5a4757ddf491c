/* What a project is expected to use from now on. Balances and the jeopardy forecast both go by it.
 *
 * In each second that is the width of its running jobs, each up to its limit, or its pace if that
 * is more. The pace is the present month's mean usage, and in its first week the month before's
 * too. The two are not added, because the running jobs are part of the pace. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/ledger/closing.h"

typedef struct {
    int64_t until;
    long double width;
} ProjectionStep;

typedef struct {
    const Account *account;
    int64_t now;
    ARRAY(ProjectionStep) steps; /* in order of time; the last is the pace, until TIME_NEVER */
} Projection;

typedef ARRAY(Projection) Projections;

/* One for each project of the sheet, in its order. The sheet must be of the present year. */
Projections projections_of(const Engine *engine, const Worksheet *sheet);
void projections_free(Projections *projections);

/* The usage from now until `time`. */
int64_t projection_usage(const Projection *projection, int64_t time);

/* When the project's allocation is used up, given the year's `usage` so far; or TIME_NEVER if it
 * lasts the year. Entries that are dated ahead count from their dates. */
int64_t projection_run_out_time(const Projection *projection, int64_t usage);
