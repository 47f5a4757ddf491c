/* Makes a job's forecast of the times at which it started in the rehearsals. */
#pragma once

#include "lib/forecast/checkpoint.h"
#include "lib/forecast/start_forecast.h"

/* `job` is one of the origin's. Sorts `starts`, of which there is an odd number. */
StartForecast range_of_starts(const Checkpoint *origin, const Job *job, int64_t *starts,
                              size_t count);
