/* When pending jobs are likely to start, found by running the engine forward.
 *
 * It rehearses several futures, with run times and arrivals that are drawn from the recent past. A
 * job is expected at the median of its starts in them. */
#pragma once

#include "lib/engine/commands/engine.h"

/* early <= expected <= late, and none is before the forecast's time. */
typedef struct {
    int64_t serial; /* the job's */
    int64_t early;
    int64_t expected;
    int64_t late;
} StartForecast;

typedef struct {
    int64_t time;
    int64_t horizon;           /* how far it looked, or TIME_NEVER if no more jobs could start */
    ARRAY(StartForecast) jobs; /* those that it saw start, in order of serial */
} StartForecasts;

/* Uses the engine up, so give it a copy: afterwards it is fit only to be freed. The work is bounded
 * by a count and not by a clock, so the result depends on the engine alone. With `only`, it may
 * stop once it has that job's forecast. The caller frees `jobs`. */
StartForecasts start_forecasts_make(Engine *engine, const Job *only);

/* The usual estimate, to compare with: every job runs to its limit, and none arrives. */
StartForecasts start_forecasts_by_limits(Engine *engine, const Job *only);

/* NULL if the job did not start. */
const StartForecast *start_forecasts_find(const StartForecasts *forecasts, int64_t serial);
