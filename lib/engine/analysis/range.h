/* Makes a job's forecast of the times at which it started in the rehearsals. */
#pragma once

#include "lib/engine/analysis/checkpoint.h"
#include "lib/engine/analysis/start_forecast.h"

/* `job` is one of the origin's. Sorts `starts`, of which there is an odd number. */
StartForecast range_of_starts(const Checkpoint *origin, const Job *job, int64_t *starts,
                              size_t count);
