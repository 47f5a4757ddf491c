#include <stdio.h>

#include "client/replay/site_engine.h"
#include "lib/engine.h"
#include "tests/benchmark/benchmark.h"

typedef StartForecasts Forecaster(Engine *engine, const Job *only);

typedef struct {
    int64_t pending;
    long users;
    const char *setting;
} Case;

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static bool report(Engine *engine, const Trace *workload, EventKind kind, size_t number,
                   Error *error)
{
    const TraceJob *job = &workload->jobs.items[number % workload->jobs.count];
    ShortText id = units_format("%zu", number);
    JobEvent event = {kind, partition_next(engine, NULL)->cluster, .id = id.text};
    if (kind == EVENT_SUBMIT) {
        /* Each at a time of its own, so that order.max_wait lifts them one by one. */
        event.submit_time = amount_given(engine->now - SECONDS_PER_DAY + (int64_t)number / 2);
        event.project = job->user->project->entity.name;
        event.user = job->user->entity.name;
        event.edit.size[RESOURCE_CORES] = amount_given(job->cores);
        event.edit.time_limit = amount_given(job->time_limit);
    }
    EventResult result;
    bool is_applied = event_apply(engine, &event, NULL, &result, error);
    changes_clear(&engine->changes);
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
        engine_advance(engine, engine->now + workload->jobs.items[i].run_time);
        if (!report(engine, workload, EVENT_FINISH, i, error)) {
            return false;
        }
    }
    return true;
}

/* Jobs start for as long as they fit, and the rest wait. */
static bool fill(Engine *engine, const Trace *workload, int64_t pending, Error *error)
{
    const Partition *partition = partition_next(engine, NULL);
    for (size_t i = workload->users.all.count; partition->jobs.pending < pending; i++) {
        int64_t free_cores = workload->cores - partition->releases.in_use.of[RESOURCE_CORES];
        bool fits = workload->jobs.items[i % workload->jobs.count].cores <= free_cores;
        if (!report(engine, workload, EVENT_SUBMIT, i, error) ||
            (fits && !report(engine, workload, EVENT_START, i, error))) {
            return false;
        }
    }
    return true;
}

static bool measure(ReplaySite site, int64_t pending, Forecaster *make, Error *error)
{
    Engine *engine = site_engine_create(site, error);
    bool is_ready = engine != NULL && add_history(engine, site.trace, error) &&
                    fill(engine, site.trace, pending, error);
    if (is_ready) {
        double began = cpu_seconds();
        StartForecasts forecasts = make(engine, NULL);
        printf("  %5.2f s for %7s jobs", cpu_seconds() - began,
               units_format_count((int64_t)forecasts.jobs.count).text);
        ARRAY_FREE(forecasts.jobs);
    }
    engine_free(engine);
    return is_ready;
}

static bool measure_case(Case measured, Error *error)
{
    Trace workload = {0};
    Overrides settings = {0};
    ReplaySite site = {.trace = &workload, .settings = &settings};
    printf("  %7s pending, %6s users, %-26s", units_format_count(measured.pending).text,
           units_format_count(measured.users).text, measured.setting);
    bool is_right = workload_generate(&workload, measured.users, error) &&
                    overrides_assign(&settings, measured.setting, error) &&
                    measure(site, measured.pending, start_forecasts_make, error) &&
                    measure(site, measured.pending, start_forecasts_by_limits, error);
    putchar('\n');
    overrides_clear(&settings);
    trace_free(&workload);
    return is_right;
}

bool measure_forecasts(Error *error)
{
    static const Case cases[] = {
        {1000, 1000, "order.policy=recovery"},      {10000, 1000, "order.policy=recovery"},
        {100000, 1000, "order.policy=recovery"},    {10000, 1000, "order.policy=fifo"},
        {10000, 1000, "order.policy=absolute"},     {10000, 1000, "order.policy=relative"},
        {10000, 1000, "order.policy=llv"},          {100000, 1000, "order.policy=llv"},
        {10000, 1000, "backfill.reservations=100"}, {10000, 1000, "backfill.order=shortest"},
        {10000, 1000, "order.max_wait=1d"},         {10000, 10000, "order.policy=recovery"},
        {100000, 10000, "order.policy=recovery"},
    };
    puts("Start forecasts: CPU time and the jobs reached, then the same from time limits alone");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (!measure_case(cases[i], error)) {
            return false;
        }
    }
    return true;
}
