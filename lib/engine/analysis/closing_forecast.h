/* Extrapolates each project's usage, and forecasts from it the closing of the present month and the
 * day on which an allocation runs out.
 *
 * In each second, a project is expected to use the width of its running jobs, each up to its limit,
 * or its mean rate if that is more. The mean is over the present month, and in the month's first
 * week over the month before too. The two are not added, because the mean includes running jobs. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/ledger/ledger.h"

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

/* Sorted by name. Earlier open months are treated as closed. The caller frees the array. */
ProjectForecasts forecast_closing(const Engine *engine, const Domain *domain);

/* By node id: when each project's balance will be used up, or TIME_NEVER if it lasts the year or is
 * used up already. Future entries count from their dates. `running` is the present year's
 * running_totals. The caller frees the result. */
int64_t *forecast_run_out_times(const Site *site, const Domain *domain,
                                const RunningTotals *running);
