#include "lib/forecast/start_forecast.h"

#include <math.h>

#include "lib/forecast/rehearsal.h"

enum {
    REHEARSALS = 15,
    WORK_OF_FIRST = 10000000,
    WORK_OF_OTHER = 500000,
};

/* What the rehearsals came to. */
typedef struct {
    int64_t *starts[REHEARSALS]; /* each by position among the origin's jobs */
    int64_t horizons[REHEARSALS];
} Outcomes;

static int compare_times(const void *a, const void *b)
{
    return amount_compare(*(const int64_t *)a, *(const int64_t *)b);
}

static StartForecast forecast_of(const Outcomes *outcomes, const Checkpoint *origin,
                                 size_t position)
{
    const Job *job = origin->jobs.items[position];
    int64_t times[REHEARSALS];
    for (int i = 0; i < REHEARSALS; i++) {
        times[i] = outcomes->starts[i][position];
        if (times[i] == TIME_NEVER) {
            int64_t horizon = outcomes->horizons[i];
            times[i] =
                amount_max(outcomes->starts[0][position], horizon != TIME_NEVER ? horizon : 0);
        }
    }
    qsort(times, REHEARSALS, sizeof(times[0]), compare_times);
    int64_t from = amount_max(origin->time, job->not_before);
    int k = 1;
    return (StartForecast){job->serial, from + llround((double)(times[k] - from) * 0.8),
                           times[REHEARSALS / 2],
                           from + llround((double)(times[REHEARSALS - 1 - k] - from) * 1.25)};
}

static bool is_wanted(const Rehearsal *rehearsal, const int64_t *starts, size_t position)
{
    return starts[position] != TIME_NEVER &&
           (rehearsal->only == 0 ||
            rehearsal->only == rehearsal->origin->jobs.items[position]->serial);
}

StartForecasts start_forecasts_make(Engine *engine, const Job *only)
{
    Checkpoint origin = checkpoint_take(engine);
    RunTimes run_times = run_times_create(engine);
    Rehearsal rehearsal = {&origin, &run_times, .only = only != NULL ? only->serial : 0};
    Outcomes outcomes;
    for (int i = 0; i < REHEARSALS; i++) {
        if (i > 0) {
            checkpoint_restore(&origin, engine);
        }
        run_times_begin(&run_times, i);
        rehearsal.work_max = i == 0 ? WORK_OF_FIRST : WORK_OF_OTHER;
        outcomes.starts[i] = memory_new(origin.jobs.count + 1, sizeof(int64_t));
        outcomes.horizons[i] = rehearsal_run(&rehearsal, engine, outcomes.starts[i]);
    }
    StartForecasts forecasts = {origin.time, .horizon = outcomes.horizons[0]};
    for (size_t i = 0; i < origin.jobs.count; i++) {
        if (is_wanted(&rehearsal, outcomes.starts[0], i)) {
            ARRAY_PUSH(forecasts.jobs, forecast_of(&outcomes, &origin, i));
        }
    }
    for (int i = 0; i < REHEARSALS; i++) {
        free(outcomes.starts[i]);
    }
    run_times_free(&run_times);
    checkpoint_free(&origin);
    return forecasts;
}

StartForecasts start_forecasts_by_limits(Engine *engine, const Job *only)
{
    Checkpoint origin = checkpoint_take(engine);
    Rehearsal rehearsal = {&origin, .only = only != NULL ? only->serial : 0,
                           .work_max = WORK_OF_FIRST};
    int64_t *starts = memory_new(origin.jobs.count + 1, sizeof(*starts));
    StartForecasts forecasts = {origin.time, .horizon = rehearsal_run(&rehearsal, engine, starts)};
    for (size_t i = 0; i < origin.jobs.count; i++) {
        if (is_wanted(&rehearsal, starts, i)) {
            StartForecast forecast = {origin.jobs.items[i]->serial, starts[i], starts[i],
                                      starts[i]};
            ARRAY_PUSH(forecasts.jobs, forecast);
        }
    }
    free(starts);
    checkpoint_free(&origin);
    return forecasts;
}

static int compare_serials(const void *a, const void *b)
{
    return amount_compare(((const StartForecast *)a)->serial, ((const StartForecast *)b)->serial);
}

const StartForecast *start_forecasts_find(const StartForecasts *forecasts, int64_t serial)
{
    if (forecasts->jobs.count == 0) {
        return NULL;
    }
    return bsearch(&(StartForecast){.serial = serial}, forecasts->jobs.items, forecasts->jobs.count,
                   sizeof(StartForecast), compare_serials);
}
