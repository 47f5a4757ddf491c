/* Start forecasts in process: their time and how many jobs they reach. */
#include <stdio.h>

#include "client/simulator/site.h"
#include "lib/config/config.h"
#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/settings.h"
#include "tests/benchmark/benchmark.h"

enum {
    FEW_USERS = 1000,
    OTHER_SETTINGS_PENDING_MAX = 100000,
};

typedef StartForecasts Forecaster(Engine *engine, const Job *only);

static bool report(Engine *engine, const Trace *workload, EventKind kind, size_t number,
                   Error *error)
{
    int64_t count = (int64_t)workload->jobs.count;
    const TraceJob *job = &workload->jobs.items[number];
    ShortText id = units_format("%zu", number);
    JobEvent event = {kind, partition_next(engine_site(engine), NULL)->cluster, .id = id.text};
    if (kind == EVENT_SUBMIT) {
        /* Each at a time of its own, so that order.max_wait lifts them one by one. */
        event.submit_time = amount_given(engine_now(engine) - SECONDS_PER_DAY +
                                         (int64_t)number * SECONDS_PER_DAY / count);
        event.project = job->user->project->entity.name;
        event.user = job->user->entity.name;
        event.edit.size[RESOURCE_CORES] = amount_given(job->cores);
        event.edit.time_limit = amount_given(job->time_limit);
    }
    EventResult result;
    bool is_applied = event_apply(engine, &event, NULL, &result, error);
    engine_clear_changes(engine);
    return is_applied;
}

/* Each user has finished one job, in half of its limit. */
static bool add_history(Engine *engine, const Trace *workload, Error *error)
{
    for (size_t i = 0; i < workload->users.all.count; i++) {
        if (!report(engine, workload, EVENT_SUBMIT, i, error) ||
            !report(engine, workload, EVENT_START, i, error)) {
            return false;
        }
        engine_advance(engine, engine_now(engine) + workload->jobs.items[i].time_limit / 2);
        if (!report(engine, workload, EVENT_FINISH, i, error)) {
            return false;
        }
    }
    return true;
}

/* Jobs start for as long as they fit, and the rest wait. */
static bool fill(Engine *engine, const Trace *workload, int64_t pending, Error *error)
{
    const Partition *partition = partition_next(engine_site(engine), NULL);
    for (size_t i = workload->users.all.count;
         i < workload->jobs.count && partition->jobs.pending < pending; i++) {
        int64_t free_cores = workload->cores - partition->in_use.of[RESOURCE_CORES];
        bool fits = workload->jobs.items[i].cores <= free_cores;
        if (!report(engine, workload, EVENT_SUBMIT, i, error) ||
            (fits && !report(engine, workload, EVENT_START, i, error))) {
            return false;
        }
    }
    return true;
}

static bool measure(Bench *bench, const Workload *workload, const char *setting, Forecaster *make)
{
    Overrides settings = {0};
    const Trace *trace = &workload->trace;
    Engine *engine =
        config_assign_site(&settings, setting, bench->error)
            ? site_engine_create((ReplaySite){.trace = trace, .settings = &settings}, bench->error)
            : NULL;
    bool is_ready = engine != NULL && add_history(engine, trace, bench->error) &&
                    fill(engine, trace, (int64_t)workload->pending_count, bench->error);
    if (is_ready) {
        double began = seconds_now();
        StartForecasts forecasts = make(engine, NULL);
        Figure time = {.value = seconds_now() - began};
        char name[ROW_NAME_SIZE];
        snprintf(name, sizeof(name), "%s users, %s",
                 units_format_count((int64_t)workload->user_count).text,
                 make == start_forecasts_make ? setting : "one run by time limits");
        table_add(bench->table, &(Measure){.name = name}, time);
        snprintf(name + strlen(name), sizeof(name) - strlen(name), ": jobs reached");
        table_add_count(bench->table, name, (int64_t)forecasts.jobs.count);
        ARRAY_FREE(forecasts.jobs);
    }
    engine_free(engine);
    overrides_clear(&settings);
    return is_ready;
}

static bool measure_defaults(Bench *bench, const Workload *workload)
{
    return measure(bench, workload, "order.policy=recovery", start_forecasts_make) &&
           measure(bench, workload, "order.policy=recovery", start_forecasts_by_limits);
}

bool measure_forecasts(Bench *bench)
{
    static const char *const settings[] = {
        "order.policy=fifo",       "order.policy=relative",     "order.policy=llv",
        "backfill.order=shortest", "backfill.reservations=100", "order.max_wait=1d",
    };
    size_t pending_count = bench->workload->pending_count;
    Workload few = workload_make(pending_count, FEW_USERS, bench->shapes);
    bool is_right =
        measure_defaults(bench, &few) &&
        (bench->workload->user_count == few.user_count || measure_defaults(bench, bench->workload));
    for (size_t i = 0; i < COUNT_OF(settings) && pending_count <= OTHER_SETTINGS_PENDING_MAX; i++) {
        is_right = is_right && measure(bench, &few, settings[i], start_forecasts_make);
    }
    trace_free(&few.trace);
    return is_right;
}
