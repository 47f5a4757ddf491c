/* How right a replay's start forecasts were, for people and as JSON. */
#pragma once

#include <jansson.h>

#include "client/output/table.h"
#include "client/simulator/forecast_check.h"

json_t *replay_forecasts_to_json(const ForecastCheck *check, const Trace *trace);
Table replay_forecasts_table(const ForecastCheck *check, const Trace *trace);
void replay_forecasts_print(const ForecastCheck *check, const Trace *trace);
