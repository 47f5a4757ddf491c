/* Measures start forecasts for `replay --forecasts`: it compares the forecast that a job gets at
 * submission with the job's start in the replay.
 *
 * During the replay, the scheduler calls forecast_check_add for each job in the sample. After the
 * replay, forecast_check_figures gives the errors.
 *
 * A child process makes each forecast from the engine alone. So a forecast cannot know the true
 * run times, and cannot change the replay. */
#pragma once

#include "client/simulator/trace.h"
#include "lib/engine/analysis/start_forecast.h"

/* The wait that a forecast predicts, in seconds from the submission. If the job starts later than
 * the forecast looks ahead (its horizon), all three times are the time to the horizon. */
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

/* To begin, zero the struct and set `interval`. At the end, free `samples`. */
typedef struct {
    size_t interval;               /* one job in this many is sampled, in file order */
    ARRAY(ForecastSample) samples; /* the sampled jobs that had to wait */
} ForecastCheck;

static inline bool forecast_check_is_sampled(const ForecastCheck *check, size_t position)
{
    return check != NULL && position % check->interval == 0;
}

/* Makes the forecasts for a job that has just been submitted, and that the plan does not start. */
bool forecast_check_add(ForecastCheck *check, struct Engine *engine, const Job *job,
                        size_t position, Error *error);

/* The absolute errors of one kind of forecast, in seconds. */
typedef struct {
    int64_t median;
    double mean;
    int64_t percentile_90;
    int64_t beyond_horizon; /* how many jobs were beyond the forecast's horizon */
} ForecastErrors;

/* All are 0 if no job waited. */
typedef struct {
    int64_t job_count;
    int64_t median_wait;
    ForecastErrors learned;
    ForecastErrors by_limits;
    int64_t before_range; /* how many jobs started before their forecast range */
    int64_t after_range;
    int64_t median_width; /* of the ranges */
} ForecastFigures;

/* The figures of the samples whose positions are from `from` up to, but not including, `until`. */
ForecastFigures forecast_check_figures(const ForecastCheck *check, const Trace *trace, size_t from,
                                       size_t until);
