#include "client/replay/load.h"

static int64_t choose_step_length(Span span)
{
    /* Through 1m, 5m, 15m, 1h, 3h, 6h, 12h and 1d. From there on it doubles. */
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

static void add_level(Load *load, Span span, LoadLevel level)
{
    span = overlap_of(span, load->span);
    while (span.from < span.until) {
        int64_t step_end = (span.from / load->step_length + 1) * load->step_length;
        double seconds = (double)(amount_min(span.until, step_end) - span.from);
        LoadLevel *sum = &load->sums[step_at(load, span.from)];
        sum->cores_in_use += level.cores_in_use * seconds;
        sum->jobs_waiting += level.jobs_waiting * seconds;
        span.from = step_end;
    }
}

Load load_of(const Trace *trace, Span span)
{
    Load load = {.span = span, .step_length = choose_step_length(span)};
    for (size_t i = 0; i < trace->jobs.count; i++) {
        const TraceJob *job = &trace->jobs.items[i];
        Span wait = {trace_job_eligible_time(job), job->start_time};
        Span run = {job->start_time, trace_job_end_time(job)};
        add_level(&load, wait, (LoadLevel){.jobs_waiting = 1});
        add_level(&load, run, (LoadLevel){.cores_in_use = (double)job->cores});
    }
    return load;
}

bool load_mean(const Load *load, Span steps, LoadLevel *mean)
{
    Span span = overlap_of(steps, load->span);
    if (span.from >= span.until) {
        return false;
    }
    double seconds = (double)(span.until - span.from);
    *mean = (LoadLevel){0};
    for (int64_t step = step_at(load, span.from); step <= step_at(load, span.until - 1); step++) {
        mean->cores_in_use += load->sums[step].cores_in_use / seconds;
        mean->jobs_waiting += load->sums[step].jobs_waiting / seconds;
    }
    return true;
}
