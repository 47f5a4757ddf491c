#include "lib/engine/analysis/start_forecast.h"

#include "lib/engine/analysis/range.h"
#include "lib/engine/analysis/simulation.h"

/* The first rehearsal decides how far the forecast looks. The others tell how sure it is of the
 * nearer starts. */
enum {
    SIMULATIONS_MAX = 21,
    WORK_OF_FIRST = 18000000,
    WORK_OF_OTHER = 500000,
    REWOUND_MAX = 500000, /* jobs and accounts, over all rehearsals */
};

typedef struct {
    int64_t *starts; /* by position among the origin's jobs */
    int64_t horizon;
} Future;

static Future simulate(const Simulation *simulation, Engine *engine)
{
    int64_t *starts = memory_new(simulation->origin->jobs.count + 1, sizeof(*starts));
    return (Future){starts, simulation_run(simulation, engine, starts)};
}

/* An odd number, so that one is in the middle. */
static size_t simulation_count(const Checkpoint *origin)
{
    size_t affordable = REWOUND_MAX / (origin->jobs.count + origin->accounts.count + 1);
    return affordable < SIMULATIONS_MAX ? affordable | 1U : SIMULATIONS_MAX;
}

static void simulate_all(Simulation simulation, Engine *engine, Future *futures, size_t count)
{
    const Checkpoint *origin = simulation.origin;
    RunTimes run_times = run_times_create(engine);
    Arrivals last_week =
        run_times.has_history ? arrivals_of_last_week(engine, origin) : (Arrivals){0};
    simulation.run_times = &run_times;
    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            checkpoint_restore(origin, engine);
        }
        run_times_begin(&run_times, (int)i);
        arrivals_draw(&last_week, origin->time, (int)i, &simulation.arrivals);
        simulation.work_max = i == 0 ? WORK_OF_FIRST : WORK_OF_OTHER;
        futures[i] = simulate(&simulation, engine);
    }
    ARRAY_FREE(simulation.arrivals);
    ARRAY_FREE(last_week);
    run_times_free(&run_times);
}

/* The job's start in the first rehearsal. If chance kept it out of that, as when its project ran
 * out, it is the latest of the others, provided that most have one. Else it is TIME_NEVER. */
static int64_t fallback_start(const Future *futures, size_t count, size_t position)
{
    if (futures[0].starts[position] != TIME_NEVER) {
        return futures[0].starts[position];
    }
    size_t started = 0;
    int64_t latest = 0;
    for (size_t i = 1; i < count; i++) {
        if (futures[i].starts[position] != TIME_NEVER) {
            started++;
            latest = amount_max(latest, futures[i].starts[position]);
        }
    }
    return started > count / 2 ? latest : TIME_NEVER;
}

/* One that did not get to the job goes by the fallback, as far as what it saw allows. */
static int64_t start_in(const Future *future, size_t position, int64_t fallback)
{
    if (future->starts[position] != TIME_NEVER) {
        return future->starts[position];
    }
    return amount_max(fallback, future->horizon != TIME_NEVER ? future->horizon : 0);
}

static StartForecasts combine(const Checkpoint *origin, const Future *futures, size_t count)
{
    StartForecasts forecasts = {origin->time, .horizon = futures[0].horizon};
    for (size_t position = 0; position < origin->jobs.count; position++) {
        int64_t fallback = fallback_start(futures, count, position);
        if (fallback == TIME_NEVER) {
            continue;
        }
        int64_t starts[SIMULATIONS_MAX];
        for (size_t i = 0; i < count; i++) {
            starts[i] = start_in(&futures[i], position, fallback);
        }
        const Job *job = origin->jobs.items[position];
        ARRAY_PUSH(forecasts.jobs, range_of_starts(origin, job, starts, count));
    }
    return forecasts;
}

StartForecasts start_forecasts_make(Engine *engine, const Job *only)
{
    Checkpoint origin = checkpoint_take(engine);
    Future futures[SIMULATIONS_MAX] = {0};
    size_t count = simulation_count(&origin);
    simulate_all((Simulation){&origin, .only = only != NULL ? only->serial : 0}, engine, futures,
                 count);
    StartForecasts forecasts = combine(&origin, futures, count);
    for (size_t i = 0; i < count; i++) {
        free(futures[i].starts);
    }
    checkpoint_free(&origin);
    return forecasts;
}

StartForecasts start_forecasts_by_limits(Engine *engine, const Job *only)
{
    Checkpoint origin = checkpoint_take(engine);
    Simulation simulation = {&origin, .only = only != NULL ? only->serial : 0,
                             .work_max = WORK_OF_FIRST};
    Future future = simulate(&simulation, engine);
    StartForecasts forecasts = combine(&origin, &future, 1);
    free(future.starts);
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
