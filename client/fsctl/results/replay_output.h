/* Shows a finished replay as tables, as JSON or as an HTML report: its waits and utilisation,
 * the months that it closed, and how accurate its start forecasts were. */
#pragma once

#include <jansson.h>

#include "client/simulator/forecast_check.h"
#include "client/simulator/replay_files.h"

/* Everything is borrowed. */
typedef struct {
    const ReplayInput *input; /* whose trace has been replayed */
    const Months *months;
    const ForecastCheck *forecasts; /* NULL unless they were measured */
} ReplayOutput;

void replay_print_tables(ReplayOutput output);

/* The caller owns the result. */
json_t *replay_to_json(ReplayOutput output);

bool replay_write_html(ReplayOutput output, const char *path, Error *error);
