#include "client/compare/comparison.h"

#include "client/compare/workers.h"
#include "client/replay/site_engine.h"
#include "lib/engine.h"

typedef struct {
    const Trace *trace;
    const Engine *site;
    Result *results; /* one for each variant */
    size_t variant_count;
    size_t ended_count;
    ReplayProgress *progress;
} Measuring;

static void measure(Result *result, const Trace *trace, const Engine *site)
{
    result->summary = summary_of(trace);
    result->entitlements = entitlements_of(trace, site, result->summary.span);
    result->load = load_of(trace, result->summary.span);
}

/* An award's part of the shares depends on its time, which in a replay is a whole year. */
static Engine *create_engine_at_year_start(ReplaySite site, Error *error)
{
    Months months = {0};
    months_begin(&months, site.settings);
    site.months = &months;
    Engine *engine = site_engine_create(site, error);
    months_free(&months);
    return engine;
}

bool result_measure(Result *result, ReplaySite site, Error *error)
{
    Engine *engine = create_engine_at_year_start(site, error);
    if (engine == NULL) {
        return false;
    }
    measure(result, site.trace, engine);
    engine_free(engine);
    return true;
}

void result_clear(Result *result)
{
    summary_free(&result->summary);
    free(result->entitlements.projects);
}

static void show_progress(const Measuring *measuring)
{
    if (measuring->progress != NULL) {
        measuring->progress(measuring->ended_count, measuring->variant_count);
    }
}

static void take_schedule(void *context, size_t variant_position)
{
    Measuring *measuring = context;
    measure(&measuring->results[variant_position], measuring->trace, measuring->site);
    measuring->ended_count++;
    show_progress(measuring);
}

static void add_actual(Comparison *comparison, Trace *trace, const Measuring *measuring)
{
    for (size_t i = 0; i < trace->jobs.count; i++) {
        trace_set_start(trace, i, trace->jobs.items[i].record->start_time);
    }
    Result actual = {.name = ACTUAL_NAME};
    measure(&actual, trace, measuring->site);
    ARRAY_PUSH(comparison->results, actual);
}

static bool took_part(const Comparison *comparison, size_t position)
{
    for (size_t i = 0; i < comparison->results.count; i++) {
        const Result *result = &comparison->results.items[i];
        Entitlement entitlement = result_entitlement(result, position);
        if (result->summary.projects.items[position].job_count > 0 || entitlement.delivered > 0 ||
            entitlement.entitled > 0) {
            return true;
        }
    }
    return false;
}

/* A history also has the projects that ran only outside its window. */
static void drop_absent_projects(Comparison *comparison)
{
    for (size_t end = comparison->results.items[0].summary.projects.count; end > 0; end--) {
        if (took_part(comparison, end - 1)) {
            continue;
        }
        for (size_t i = 0; i < comparison->results.count; i++) {
            ARRAY_REMOVE(comparison->results.items[i].summary.projects, end - 1);
        }
    }
}

bool comparison_run(Comparison *comparison, ReplaySite site, Trace *trace, const Variants *variants,
                    ReplayProgress *progress, Error *error)
{
    Engine *engine = create_engine_at_year_start(site, error);
    if (engine == NULL) {
        return false;
    }
    Measuring measuring = {trace, engine, .variant_count = variants->count, .progress = progress};
    show_progress(&measuring);
    if (site.recorded != NULL) {
        add_actual(comparison, trace, &measuring);
    }
    size_t first = comparison->results.count;
    for (size_t i = 0; i < variants->count; i++) {
        Result result = {.name = variants->items[i].name, .settings = &variants->items[i].settings};
        ARRAY_PUSH(comparison->results, result);
    }
    measuring.results = comparison->results.items + first;
    bool is_done = workers_replay(site, trace, variants, take_schedule, &measuring, error);
    engine_free(engine);
    if (is_done) {
        drop_absent_projects(comparison);
    }
    return is_done;
}

void comparison_free(Comparison *comparison)
{
    for (size_t i = 0; i < comparison->results.count; i++) {
        result_clear(&comparison->results.items[i]);
    }
    ARRAY_FREE(comparison->results);
}
