/* Holds the start forecasts that a replay's jobs get at submission against their real starts.
 *
 * Each is made by a child process, from the engine alone, so it neither knows a run time that is
 * still to come nor changes the replay. */
#pragma once

#include "client/simulator/trace.h"
#include "lib/engine/analysis/start_forecast.h"

/* Seconds from the submission. A forecast that did not look far enough gives how far it did. */
typedef struct {
    int64_t early;
    int64_t expected;
    int64_t late;
    bool is_beyond_horizon;
} ForecastWait;

typedef struct {
    size_t position; /* in the trace */
    ForecastWait learned;
    ForecastWait by_limits;
} ForecastSample;

/* Zero it and set `interval`; free `samples`. */
typedef struct {
    size_t interval;               /* it takes one job in this many, in file order */
    ARRAY(ForecastSample) samples; /* of those, the ones that did not start at once */
} ForecastCheck;

static inline bool forecast_check_takes(const ForecastCheck *check, size_t position)
{
    return check != NULL && position % check->interval == 0;
}

/* For a job that has just been submitted, and that the plan does not start. */
bool forecast_check_add(ForecastCheck *check, struct Engine *engine, const Job *job,
                        size_t position, Error *error);

/* The absolute errors of one kind of forecast, in seconds. */
typedef struct {
    int64_t median;
    double mean;
    int64_t percentile_90;
    int64_t beyond_horizon; /* how many jobs it did not reach */
} ForecastErrors;

/* All 0 where no job waited. */
typedef struct {
    int64_t job_count;
    int64_t median_wait;
    ForecastErrors learned;
    ForecastErrors by_limits;
    int64_t before_range; /* how many jobs started before theirs */
    int64_t after_range;
    int64_t median_width; /* of the ranges */
} ForecastFigures;

/* Of the samples at positions from `from` and before `until`, once the replay has ended. */
ForecastFigures forecast_check_figures(const ForecastCheck *check, const Trace *trace, size_t from,
                                       size_t until);
