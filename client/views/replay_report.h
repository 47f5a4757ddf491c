/* The HTML report of a replay. */
#pragma once

#include "client/simulator/forecast_check.h"
#include "client/simulator/replay_files.h"

/* The input's trace has been replayed. `forecasts` is NULL unless they were measured. */
bool replay_report_write(const char *path, const ReplayInput *input, const Months *months,
                         const ForecastCheck *forecasts, Error *error);
