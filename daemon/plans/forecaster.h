/* Keeps the latest forecasts of start times, and has a child make new ones when a caller needs
 * them.
 *
 * A handler first calls forecaster_is_ready, and then forecaster_describe for each job.
 *
 * For a short queue, the forecasts are never older than the request. For a long queue they are
 * shared: they are renewed in the background after 30 seconds, and a caller waits for new ones
 * after 5 minutes. With over 150,000 jobs pending nobody waits, and callers get no forecasts until
 * there are some. No forecast is made unless somebody asks. */
#pragma once

#include "daemon/os/tasks.h"
#include "daemon/rpc/call.h"
#include "lib/engine/analysis/start_forecast.h"

typedef struct Forecaster Forecaster;

Forecaster *forecaster_create(Tasks *tasks);

/* Call after tasks_free. */
void forecaster_free(Forecaster *forecaster);

/* False if the queue is so long that making forecasts takes more than a few seconds. */
bool forecaster_is_worth_a_wait(const Engine *engine);

/* Whether the call can go on with the present forecasts. If not, this postpones the call. Unless
 * `job` is NULL, the forecasts must have been made after that job's latest change. */
bool forecaster_is_ready(Forecaster *forecaster, Call *call, const Job *job);

/* The forecasts as they were made. Their time is 0 if there are none. */
const StartForecasts *forecaster_latest(const Forecaster *forecaster);

/* False if forecaster_describe can answer from the planner's decision alone. */
bool forecaster_is_needed(const Decision *decision);

/* The job's forecast, corrected by the newer decision of the planner; or NULL if there is none. */
Fairshare__V1__StartForecast *forecaster_describe(const Forecaster *forecaster, int64_t now,
                                                  Arena *arena, const Decision *decision);

/* `serial` is that of a job that was pending when the forecasts were made. */
Fairshare__V1__StartForecast *
start_forecast_to_message(Arena *arena, const StartForecasts *forecasts, int64_t serial);
