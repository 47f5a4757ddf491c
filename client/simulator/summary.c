#include "client/simulator/summary.h"

enum {
    SLOWDOWN_RUN_TIME_MIN = 10, /* so that very short jobs do not dominate the mean */
    SIZE_BANDS_MAX = 6,
};

typedef struct {
    int64_t seconds;
    const TraceJob *job;
} Wait;

typedef ARRAY(Wait) Waits;

/* A job counts toward three groups: all jobs, those of its project and those of its size. */
typedef struct {
    Figures *of[3];
} Groups;

static Groups groups_of(Summary *summary, const TraceJob *job)
{
    SizeBand *band = summary->sizes.items;
    while (job->cores > band->most_cores) {
        band++;
    }
    Figures *project = &summary->projects.items[job->user->project->entity.id - 1];
    return (Groups){{&summary->overall, project, &band->figures}};
}

/* Call this once all the group's jobs are counted, and with the shortest wait first. The
 * percentiles are by nearest rank. */
static void add_wait(Figures *figures, Wait wait)
{
    int64_t rank = figures->ranked_count++;
    if (rank == (figures->job_count - 1) / 2) {
        figures->median_wait = wait.seconds;
    }
    if (rank == (figures->job_count * 95 - 1) / 100) {
        figures->wait_95th_percentile = wait.seconds;
    }
    int64_t divisor = amount_max(wait.job->run_time, SLOWDOWN_RUN_TIME_MIN);
    int64_t response_time = amount_max(wait.seconds + wait.job->run_time, divisor);
    figures->longest_wait = wait.seconds;
    figures->mean_wait += (double)wait.seconds;
    figures->slowdown += (double)response_time / (double)divisor;
    if (figures->ranked_count == figures->job_count) {
        figures->mean_wait /= (double)figures->job_count;
        figures->slowdown /= (double)figures->job_count;
    }
}

static void measure_groups(Summary *summary, const Waits *waits)
{
    for (size_t i = 0; i < waits->count; i++) {
        const TraceJob *job = waits->items[i].job;
        int64_t usage = width_usage(trace_job_width(job), job->run_time);
        Groups groups = groups_of(summary, job);
        for (size_t j = 0; j < COUNT_OF(groups.of); j++) {
            groups.of[j]->job_count++;
            groups.of[j]->usage = amount_add(groups.of[j]->usage, usage);
        }
    }
    for (size_t i = 0; i < waits->count; i++) {
        Groups groups = groups_of(summary, waits->items[i].job);
        for (size_t j = 0; j < COUNT_OF(groups.of); j++) {
            add_wait(groups.of[j], waits->items[i]);
        }
    }
}

static int compare_waits(const void *left, const void *right)
{
    const Wait *a = left;
    const Wait *b = right;
    return a->seconds != b->seconds ? amount_compare(a->seconds, b->seconds)
                                    : amount_compare(a->job - b->job, 0);
}

static int compare_projects(const void *left, const void *right)
{
    const Figures *a = left;
    const Figures *b = right;
    return a->usage != b->usage ? amount_compare(b->usage, a->usage)
                                : strcmp(a->project->entity.name, b->project->entity.name);
}

static Waits sorted_waits(const Trace *trace)
{
    Waits waits = {0};
    ARRAY_FOREACH(const TraceJob, job, trace->jobs) {
        if (trace_job_period(job) == RUN_IN_WINDOW) {
            ARRAY_PUSH(waits, ((Wait){job->start_time - trace_job_eligible_time(job), job}));
        }
    }
    ARRAY_SORT(waits, compare_waits);
    return waits;
}

/* The first band is one core. Each further band ends at the next power of a factor, which is the
 * least power of 2 that gives at most SIZE_BANDS_MAX bands. */
static void choose_size_bands(Summary *summary, int64_t cores)
{
    for (int64_t factor = 2; summary->sizes.count == 0 || summary->sizes.count > SIZE_BANDS_MAX;
         factor *= 2) {
        summary->sizes.count = 0;
        for (int64_t least = 1, most = 1; least <= cores; least = most + 1, most *= factor) {
            SizeBand band = {.least_cores = least, .most_cores = amount_min(most, cores)};
            ARRAY_PUSH(summary->sizes, band);
        }
    }
}

static void drop_empty_size_bands(Summary *summary)
{
    size_t kept = 0;
    for (size_t i = 0; i < summary->sizes.count; i++) {
        if (summary->sizes.items[i].figures.job_count > 0) {
            summary->sizes.items[kept++] = summary->sizes.items[i];
        }
    }
    summary->sizes.count = kept;
}

static Span span_of(const Trace *trace, const Waits *waits)
{
    Span span = {.from = TIME_NEVER};
    for (size_t i = 0; i < waits->count; i++) {
        span.from = amount_min(span.from, waits->items[i].job->submit_time);
        span.until = amount_max(span.until, trace_job_end_time(waits->items[i].job));
    }
    span.from = amount_max(span.from, trace->window_start);
    return span;
}

static double utilisation_within(const Trace *trace, Span span)
{
    double used = 0;
    ARRAY_FOREACH(const TraceJob, job, trace->jobs) {
        int64_t from = amount_max(job->start_time, span.from);
        int64_t until = amount_min(trace_job_end_time(job), span.until);
        used += (double)job->cores * (double)amount_max(until - from, 0);
    }
    return used / (double)trace->cores / (double)(span.until - span.from);
}

/* When the job would have ended if none of its runs, `first` to `last`, had waited. */
static int64_t earliest_end_time(const TraceJob *first, const TraceJob *last)
{
    int64_t time = first->submit_time;
    for (const TraceJob *run = first; run <= last; run++) {
        time = amount_max(time, trace_job_not_before(run)) + run->run_time;
    }
    return time;
}

static void add_value(ValueFigures *value, const TraceJob *last)
{
    const TraceJob *first = last - trace_job_earlier_runs(last);
    const ValueCurve *curve = first->value;
    if (curve == NULL || trace_job_ending(last) != EVENT_FINISH ||
        trace_job_period(last) != RUN_IN_WINDOW) {
        return;
    }
    double scale = value_curve_scale(curve, last->record != NULL ? last->record->max_value : 0);
    int64_t age = trace_job_end_time(last) - first->submit_time;
    int64_t least_age = earliest_end_time(first, last) - first->submit_time;
    value->job_count++;
    value->delivered += scale * value_curve_at(curve, age);
    value->possible += scale * value_curve_at(curve, least_age);
}

Summary summary_of(const Trace *trace)
{
    Summary summary = {0};
    for (size_t i = 0; i < trace->projects.all.count; i++) {
        Figures figures = {.project = (const TraceProject *)trace->projects.all.items[i]};
        ARRAY_PUSH(summary.projects, figures);
    }
    choose_size_bands(&summary, trace->cores);

    Waits waits = sorted_waits(trace);
    measure_groups(&summary, &waits);
    summary.span = span_of(trace, &waits);
    ARRAY_FREE(waits);

    ARRAY_SORT(summary.projects, compare_projects);
    drop_empty_size_bands(&summary);
    summary.utilisation = utilisation_within(trace, summary.span);
    for (size_t i = 0; i < trace->jobs.count; i++) {
        add_value(&summary.value, &trace->jobs.items[i]);
    }
    return summary;
}

void summary_free(Summary *summary)
{
    ARRAY_FREE(summary->projects);
    ARRAY_FREE(summary->sizes);
}

static int64_t choose_step_length(Span span)
{
    /* The lengths include 1m, 5m, 15m, 1h, 3h, 6h, 12h and 1d. Longer ones go up by doubling. */
    static const int64_t factors[] = {5, 3, 4, 5, 3, 4, 3};
    int64_t length = 1;
    for (size_t i = 0; (span.until - 1) / length - span.from / length >= LOAD_STEPS_MAX; i++) {
        length *= i < COUNT_OF(factors) ? factors[i] : 2;
    }
    return length;
}

static Span overlap_of(Span a, Span b)
{
    return (Span){amount_max(a.from, b.from), amount_min(a.until, b.until)};
}

static int64_t step_at(const Load *load, int64_t time)
{
    return time / load->step_length - load->span.from / load->step_length;
}

static void add_to_load(Load *load, LoadMeasure measure, Span span, double level)
{
    span = overlap_of(span, load->span);
    while (span.from < span.until) {
        int64_t step_end = (span.from / load->step_length + 1) * load->step_length;
        double seconds = (double)(amount_min(span.until, step_end) - span.from);
        load->sums[measure][step_at(load, span.from)] += level * seconds;
        span.from = step_end;
    }
}

Load load_of(const Trace *trace, Span span)
{
    Load load = {.span = span, .step_length = choose_step_length(span)};
    ARRAY_FOREACH(const TraceJob, job, trace->jobs) {
        Span wait = {trace_job_eligible_time(job), job->start_time};
        Span run = {job->start_time, trace_job_end_time(job)};
        add_to_load(&load, LOAD_JOBS_WAITING, wait, 1);
        add_to_load(&load, LOAD_CORES_IN_USE, run, (double)job->cores);
    }
    return load;
}

bool load_mean(const Load *load, LoadMeasure measure, Span steps, double *mean)
{
    Span span = overlap_of(steps, load->span);
    if (span.from >= span.until) {
        return false;
    }
    double seconds = (double)(span.until - span.from);
    *mean = 0;
    for (int64_t step = step_at(load, span.from); step <= step_at(load, span.until - 1); step++) {
        *mean += load->sums[measure][step] / seconds;
    }
    return true;
}
