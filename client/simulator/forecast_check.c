#include "client/simulator/forecast_check.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/simulator/child.h"

typedef ARRAY(int64_t) Seconds;

static ForecastWait extract_wait(StartForecasts forecasts, int64_t serial)
{
    int64_t now = forecasts.time;
    int64_t time_to_horizon = forecasts.horizon != TIME_NEVER ? forecasts.horizon - now : 0;
    ForecastWait wait = {time_to_horizon, time_to_horizon, time_to_horizon,
                         .is_beyond_horizon = true};
    const StartForecast *found = start_forecasts_find(&forecasts, serial);
    if (found != NULL) {
        wait = (ForecastWait){found->early - now, found->expected - now, found->late - now, false};
    }
    ARRAY_FREE(forecasts.jobs);
    return wait;
}

/* Changes the engine, so only a child process calls this. */
static void make_sample(ForecastSample *sample, Engine *engine, const Job *job)
{
    Checkpoint *origin = checkpoint_take(engine);
    const Cluster *cluster = job->cluster;
    ShortText id = units_format("%s", job->id);
    int64_t serial = job->serial;
    sample->by_limits = extract_wait(start_forecasts_by_limits(engine, job), serial);
    checkpoint_restore(origin, engine);
    sample->learned =
        extract_wait(start_forecasts_make(engine, job_find(cluster, id.text)), serial);
    checkpoint_free(origin);
}

static bool fail_to_forecast(const char *cause, Error *error)
{
    return FAIL(error, ERROR_UNAVAILABLE, "cannot make a forecast: %s", cause);
}

static bool make_sample_in_child(ForecastSample *shared, Engine *engine, const Job *job,
                                 Error *error)
{
    pid_t child = child_fork();
    if (child == 0) {
        make_sample(shared, engine, job);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        return fail_to_forecast(strerror(errno), error);
    }
    return status == 0 ||
           fail_to_forecast(
               WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "its process failed", error);
}

bool forecast_check_add(ForecastCheck *check, Engine *engine, const Job *job, size_t position,
                        Error *error)
{
    ForecastSample *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        return fail_to_forecast(strerror(errno), error);
    }
    shared->position = position;
    bool is_made = make_sample_in_child(shared, engine, job, error);
    if (is_made) {
        ARRAY_PUSH(check->samples, *shared);
    }
    munmap(shared, sizeof(*shared));
    return is_made;
}

/* The percentile by nearest rank. Sorts `seconds`. */
static int64_t percentile(Seconds *seconds, size_t percent)
{
    ARRAY_SORT(*seconds, amount_compare_items);
    return seconds->count > 0 ? seconds->items[(seconds->count * percent + 99) / 100 - 1] : 0;
}

/* Frees `errors`. */
static void summarise_errors(ForecastErrors *figures, Seconds *errors)
{
    figures->median = percentile(errors, 50);
    figures->percentile_90 = percentile(errors, 90);
    double sum = 0;
    for (size_t i = 0; i < errors->count; i++) {
        sum += (double)errors->items[i];
    }
    figures->mean = errors->count > 0 ? sum / (double)errors->count : 0;
    ARRAY_FREE(*errors);
}

ForecastFigures forecast_check_figures(const ForecastCheck *check, const Trace *trace, size_t from,
                                       size_t until)
{
    ForecastFigures figures = {0};
    Seconds waits = {0};
    Seconds widths = {0};
    Seconds learned_errors = {0};
    Seconds limit_errors = {0};
    ARRAY_FOREACH(const ForecastSample, sample, check->samples) {
        if (sample->position < from || sample->position >= until) {
            continue;
        }
        const TraceJob *job = &trace->jobs.items[sample->position];
        int64_t wait = job->start_time - job->submit_time;
        ARRAY_PUSH(waits, wait);
        ARRAY_PUSH(widths, sample->learned.late - sample->learned.early);
        ARRAY_PUSH(learned_errors, llabs(sample->learned.expected - wait));
        ARRAY_PUSH(limit_errors, llabs(sample->by_limits.expected - wait));
        figures.job_count++;
        figures.before_range += wait < sample->learned.early;
        figures.after_range += wait > sample->learned.late;
        figures.learned.beyond_horizon += sample->learned.is_beyond_horizon;
        figures.by_limits.beyond_horizon += sample->by_limits.is_beyond_horizon;
    }
    figures.median_wait = percentile(&waits, 50);
    figures.median_width = percentile(&widths, 50);
    summarise_errors(&figures.learned, &learned_errors);
    summarise_errors(&figures.by_limits, &limit_errors);
    ARRAY_FREE(waits);
    ARRAY_FREE(widths);
    return figures;
}
