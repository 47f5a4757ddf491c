#include "client/compare/history_jobs.h"

#include "lib/engine.h"

static const JobClass *ensure_class(const HistoryJobs *jobs, const char *name, Error *error)
{
    const JobClass *job_class = name_find(&jobs->engine->classes.names, name);
    if (job_class != NULL) {
        return job_class;
    }
    ARRAY_PUSH(jobs->site->removed_classes, arena_copy_text(&jobs->trace->records, name));
    return job_class_add(jobs->engine, name, &(JobClassEdit){0}, error);
}

static RunPeriod period_of(const Fairshare__V1__Job *job, int64_t start_time, Span window)
{
    if (start_time < window.from) {
        return RUN_BEFORE_WINDOW;
    }
    return job->submit_time < window.until ? RUN_IN_WINDOW : RUN_AFTER_WINDOW;
}

/* A last run that did not finish delivers no value, and says nothing of how long the job takes. */
static EventKind ending_of(const Fairshare__V1__Job *job, size_t index)
{
    if (index + 1 < job->n_runs) {
        return EVENT_REQUEUE;
    }
    return (Outcome)job->runs[index]->outcome == OUTCOME_FINISHED ? EVENT_FINISH : EVENT_CANCEL;
}

/* The rate that a resource manager would state for the run to be billed as it was. */
static OptionalAmount billing_rate_of(const Fairshare__V1__Run *run, const JobClass *job_class)
{
    Fraction factor = job_class->spec.charge_factor;
    OptionalAmount width = {0};
    Error unused;
    if (factor.numerator == 0 || !billing_parse_stated(run->exact_width, &width, &unused)) {
        return (OptionalAmount){0};
    }
    Wide rate = (Wide)width.value * (Wide)factor.denominator / (Wide)factor.numerator;
    return (OptionalAmount){width.given, amount_from_wide(rate)};
}

/* The history has only a job's latest not-before time and work done. The first goes to the first
 * run that kept to it, and the second to the last run, so that neither is known too early. */
static const RunRecord *record_run(const HistoryJobs *jobs, const Fairshare__V1__Job *job,
                                   size_t index, const JobClass *job_class, int64_t ready_time)
{
    Arena *arena = &jobs->trace->records;
    /* Clocks differ, so a start may be dated before the job was there. */
    int64_t start_time = amount_max(job->runs[index]->start_time, ready_time);
    bool was_deferred = job->not_before > ready_time && job->not_before <= start_time;
    RunRecord *record = arena_new(arena, 1, sizeof(*record));
    *record = (RunRecord){
        .period = period_of(job, start_time, jobs->window),
        .earlier_runs = index,
        .ending = ending_of(job, index),
        .start_time = start_time,
        .size = recorded_resources(job->size),
        .job_class = arena_copy_text(arena, job->job_class),
        .max_value = job_class->spec.max_value,
        .priority = job->priority,
        .not_before = was_deferred ? job->not_before : 0,
        .work_done = index + 1 == job->n_runs ? job->work_done : 0,
        .billing_rate = billing_rate_of(job->runs[index], job_class),
    };
    const Weights *weights = &partition_next(jobs->engine, NULL)->spec.weights;
    record->width =
        billing_width(weights, record->billing_rate, job_class->spec.charge_factor, &record->size);
    return record;
}

static void count_run(HistoryJobs *jobs, const TraceJob *run, const Fairshare__V1__Run *reported)
{
    const RunRecord *record = run->record;
    if (record->period == RUN_BEFORE_WINDOW) {
        jobs->counts.running_at_opening += trace_job_end_time(run) > jobs->window.from;
    } else if (record->period == RUN_IN_WINDOW) {
        jobs->counts.still_running += (Outcome)reported->outcome == OUTCOME_NONE;
        jobs->counts.requeued += record->earlier_runs > 0;
        int64_t latest = amount_max(jobs->last_start_time.value, record->start_time);
        jobs->last_start_time = amount_given(latest);
    }
}

/* Takes over the value and the duration of `expected`. */
static void add_runs(HistoryJobs *jobs, const Fairshare__V1__Job *job, const JobClass *job_class,
                     const JobEdit *expected)
{
    TraceJob run = {
        .submit_time = job->submit_time,
        .time_limit = job->time_limit,
        .cores = job->size->cores,
        .user = trace_ensure_user(jobs->trace, job->project, job->user),
        .value = expected->value,
        .duration = expected->duration,
    };
    for (size_t i = 0; i < job->n_runs; i++) {
        run.record = record_run(jobs, job, i, job_class, run.submit_time);
        run.start_time = run.record->start_time;
        run.run_time = amount_max(job->runs[i]->run_time, 1);
        trace_add_job(jobs->trace, run);
        count_run(jobs, &run, job->runs[i]);
        run.submit_time = trace_job_end_time(&run);
        run.value = NULL;
        run.duration = NULL;
    }
}

bool history_jobs_add(HistoryJobs *jobs, const Fairshare__V1__Job *job, Error *error)
{
    bool is_counted = job->submit_time < jobs->window.until &&
                      (job->end_time == 0 || job->end_time >= jobs->window.from);
    if (job->n_runs == 0) {
        jobs->counts.never_started += is_counted;
        return true;
    }
    Resources size = recorded_resources(job->size);
    Resources room = partition_configured_room(partition_next(jobs->engine, NULL));
    if (!resources_fit(&size, &room)) {
        jobs->counts.too_large += is_counted;
        return true;
    }
    const JobClass *job_class = ensure_class(jobs, job->job_class, error);
    JobEdit expected = {0};
    if (job_class == NULL || !job_edit_parse(&expected, job->value, job->duration, error)) {
        free(expected.value);
        free(expected.duration);
        return false;
    }
    add_runs(jobs, job, job_class, &expected);
    return true;
}
