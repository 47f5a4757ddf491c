/* What the closing of the present month holds in store for each project. */
#pragma once

#include "lib/engine/commands/engine.h"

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

/* By name. Earlier months that are still open count as if closed. The caller frees the array. */
ProjectForecasts forecast_closing(const Engine *engine, const Domain *domain);
