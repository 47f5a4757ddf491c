#include "lib/forecast/start_forecast.h"

#include "lib/engine.h"
#include "lib/jobs/lifecycle.h"

enum {
    STEPS_MAX = 5000
};

static int compare_serials(const void *a, const void *b)
{
    return amount_compare(((const StartForecast *)a)->serial, ((const StartForecast *)b)->serial);
}

/* Returns when the next job ends. */
static int64_t step(Engine *engine, Planner *planner, Partition *partition, StartForecasts *result)
{
    int64_t now = engine->now;
    for (Run *run = partition->releases.runs, *next = NULL; run != NULL; run = next) {
        next = run->next;
        if (run_seconds(run, now) >= run->job->shape.time_limit) {
            lifecycle_end(engine, run->job, OUTCOME_FINISHED, now);
        }
    }
    engine_review(engine);
    JobList starts = {0};
    Decision decision;
    plan_begin(planner, engine, partition, PLAN_OFFERS);
    while (plan_next(planner, &decision)) {
        if (action_starts(decision.action)) {
            ARRAY_PUSH(starts, (Job *)decision.job);
        }
    }
    for (size_t i = 0; i < starts.count; i++) {
        ARRAY_PUSH(result->jobs, ((StartForecast){starts.items[i]->serial, now, now, now}));
        lifecycle_start(engine, starts.items[i], now);
    }
    ARRAY_FREE(starts);
    changes_clear(&engine->changes);
    const Timeline *ends = &partition->releases.timeline;
    return ends->count > 0 ? ends->items[0].time : TIME_NEVER;
}

StartForecasts start_forecasts_make(Engine *engine, const Job *only)
{
    (void)only;
    StartForecasts result = {engine->now, .horizon = engine->now};
    Planner planner = {0};
    for (int i = 0; i < STEPS_MAX && result.horizon != TIME_NEVER; i++) {
        engine_advance(engine, result.horizon);
        result.horizon = TIME_NEVER;
        for (Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
            result.horizon = amount_min(result.horizon, step(engine, &planner, at, &result));
        }
    }
    planner_free(&planner);
    ARRAY_SORT(result.jobs, compare_serials);
    return result;
}

const StartForecast *start_forecasts_find(const StartForecasts *forecasts, int64_t serial)
{
    if (forecasts->jobs.count == 0) {
        return NULL;
    }
    return bsearch(&(StartForecast){.serial = serial}, forecasts->jobs.items, forecasts->jobs.count,
                   sizeof(StartForecast), compare_serials);
}
