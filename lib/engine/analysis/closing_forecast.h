/* Projects each project's usage forward, and forecasts from it the closing of the present month and
 * the day on which an allocation runs out.
 *
 * In each second, a project is expected to use the width of its running jobs, each up to its limit,
 * or its mean rate if that is more. The mean is over the present month, and in the month's first
 * week over the month before too. The two are not added, because the mean includes running jobs.
 *
 * forecast_closing stands alone. For run-out times, make a worksheet of the present year, call
 * projections_of, then projection_run_out_time for each project, and at last projections_free. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/ledger/closing.h"

/* The fields are those of fairshare.v1.ProjectForecast. */
typedef struct {
    const Account *account;
    int64_t balance;
    int64_t usage;
    int64_t to_avoid_penalty;
    int64_t to_earn_reward; /* or CLOSING_NO_BOUND */
    int64_t expected_usage;
    ClosingOutcome expected_outcome;
    int64_t expected_change;
} ProjectForecast;

typedef ARRAY(ProjectForecast) ProjectForecasts;

/* In order of name. Earlier months that are still open count as closed. The caller frees it. */
ProjectForecasts forecast_closing(const Engine *engine, const Domain *domain);

typedef struct {
    int64_t until;
    long double width;
} ProjectionStep;

typedef struct {
    const Account *account;
    int64_t now;
    ARRAY(ProjectionStep) steps; /* in order of time; the last lasts until TIME_NEVER */
} Projection;

typedef ARRAY(Projection) Projections;

/* One for each project of the sheet, in the sheet's order. */
Projections projections_of(const Engine *engine, const Worksheet *sheet);
void projections_free(Projections *projections);

/* When the project's allocation is used up, given the year's `usage` so far; or TIME_NEVER if it
 * lasts the year. Entries that are dated ahead count from their dates. */
int64_t projection_run_out_time(const Projection *projection, int64_t usage);
