#include "client/replay/trace_sacct.h"

#include "client/import/history/resizes.h"
#include "client/import/history/sacct.h"

typedef struct {
    int64_t time;
    int64_t cores; /* taken then, or if negative freed */
} LoadChange;

typedef struct {
    Trace *trace;
    ARRAY(LoadChange) changes;
    Resizes resizes;
} TraceReader;

static bool take_run(void *context, const RunLine *line, Error *error)
{
    TraceReader *reader = context;
    Trace *trace = reader->trace;
    Fairshare__V1__PastRun *run = line->run;
    if (line->is_step) {
        return true;
    }
    if (line->is_bad) {
        bad_rows_add(&trace->bad_rows, run->line, line->skip_reason);
    } else if (line->skip_reason == NULL) {
        resizes_note(&reader->resizes, line);
        resizes_apply(&reader->resizes, run);
    }
    if (line->skip_reason != NULL || (trace->cores > 0 && run->size->cores > trace->cores)) {
        ARRAY_PUSH(trace->skipped_ids, line->number);
        return true;
    }
    TraceJob job = {
        .id = line->number,
        .submit_time = amount_max(run->submit_time, run->not_before),
        .time_limit = run->time_limit > 0 ? run->time_limit : run->run_time,
        .cores = run->size->cores,
    };
    job.run_time = amount_min(run->run_time, job.time_limit);
    if (!billing_parse_stated(run->billing_rate, &job.billing_rate, error) ||
        !trace_job_check(&job, error)) {
        return false;
    }
    job.user = trace_ensure_user(trace, run->project, run->user);
    trace_add_job(trace, job);
    ARRAY_PUSH(reader->changes, ((LoadChange){run->start_time, job.cores}));
    ARRAY_PUSH(reader->changes, ((LoadChange){run->start_time + run->run_time, -job.cores}));
    return true;
}

static int compare_changes(const void *left, const void *right)
{
    const LoadChange *a = left;
    const LoadChange *b = right;
    return a->time != b->time ? amount_compare(a->time, b->time)
                              : amount_compare(a->cores, b->cores);
}

static int64_t peak_cores(TraceReader *reader)
{
    ARRAY_SORT(reader->changes, compare_changes);
    int64_t peak = 0;
    int64_t in_use = 0;
    for (size_t i = 0; i < reader->changes.count; i++) {
        in_use = amount_add(in_use, reader->changes.items[i].cores);
        peak = amount_max(peak, in_use);
    }
    return amount_min(peak, RESOURCE_MAX);
}

bool trace_read_sacct(Trace *trace, Lines *lines, Error *error)
{
    TraceReader reader = {.trace = trace};
    bool is_read = sacct_read(lines, (SacctOptions){0}, (RunSink){take_run, &reader}, error);
    if (trace->cores == 0) {
        trace->cores = peak_cores(&reader);
    }
    ARRAY_FREE(reader.changes);
    resizes_free(&reader.resizes);
    if (is_read && trace->jobs.count == 0 && trace->bad_rows.count > 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "no run can be read: %s",
                    trace->bad_rows.first.message);
    }
    return is_read && (trace->jobs.count > 0 ||
                       FAIL(error, ERROR_INVALID_ARGUMENT,
                            "it has no job that ran, has ended and fits the capacity"));
}
