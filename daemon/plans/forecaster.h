/* Keeps the latest start forecasts, and has a child make new ones when a caller needs them.
 *
 * For a short queue they are never older than the request. For a long one they are shared: renewed
 * in the background after 30 s, and waited for after 5 minutes. With over 150,000 jobs pending
 * nobody waits, and callers go without until there are some. Unasked, nothing is made. */
#pragma once

#include "daemon/rpc/call.h"
#include "lib/engine/analysis/start_forecast.h"
#include "lib/engine/plan/plan.h"

/* The state that forecasts were made from. */
typedef struct {
    int64_t began_us; /* 0 for none */
    int64_t time;
    int64_t sequence;
    int64_t last_serial;
} ForecastOrigin;

/* Empty when zeroed. */
typedef struct {
    StartForecasts forecasts;
    ForecastOrigin origin;
    int64_t seconds_taken; /* to make them: or slow ones would be too old on arrival */
    ForecastOrigin in_progress;
} Forecaster;

/* False if the queue is so long that making forecasts takes more than a few seconds. */
bool forecaster_is_worth_a_wait(const Engine *engine);

/* Whether the forecasts are recent enough for the call, and know of `job` unless that is NULL, or
 * are not worth a wait. If not, the call is postponed. */
bool forecaster_is_ready(Call *call, const Job *job);

/* False if forecaster_describe can tell from the decision alone. */
bool forecaster_is_needed(const Decision *decision);

/* The job's forecast, set right where the plan has overtaken it; or NULL if there is none. */
Fairshare__V1__StartForecast *forecaster_describe(const struct Daemon *daemon, Arena *arena,
                                                  const Decision *decision);

/* For a job that was pending when the forecasts were made. */
Fairshare__V1__StartForecast *
start_forecast_to_message(Arena *arena, const StartForecasts *forecasts, int64_t serial);

void forecaster_free(Forecaster *forecaster);
