/* Reads a trace in the Standard Workload Format, or hands it to the reader of sacct's output. */
#include "client/replay/trace.h"

#include <inttypes.h>

#include "client/import/history/sacct.h"
#include "client/import/history/swf.h"
#include "client/replay/trace_sacct.h"
#include "lib/site/resources.h"

/* Submission times may be epoch seconds, and must leave the replay room before the year 9999. */
#define SUBMIT_TIME_MAX (TIME_MAX / 2)

bool trace_job_check(const TraceJob *job, Error *error)
{
    if (job->submit_time < 0 || job->submit_time > SUBMIT_TIME_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the submit time, %" PRId64 ", is out of range; give seconds from 0",
                    job->submit_time);
    }
    if (job->time_limit > DURATION_MAX ||
        amount_multiply(job->cores, job->time_limit) == INT64_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the job asks for over 100 years, or over 2^63 core-seconds; check its times");
    }
    return true;
}

static bool read_job(Trace *trace, char *line, Error *error)
{
    int64_t fields[SWF_FIELD_COUNT];
    if (!swf_read_fields(line, fields, error)) {
        return false;
    }
    if (trace->cores < 1 || trace->cores > RESOURCE_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "no '; MaxProcs: N' line with N from 1 to 10^12 comes before the first job; "
                    "give --cores");
    }
    TraceJob job = {
        .id = fields[SWF_ID],
        .submit_time = fields[SWF_SUBMIT_TIME],
        .time_limit = fields[fields[SWF_TIME_LIMIT] > 0 ? SWF_TIME_LIMIT : SWF_RUN_TIME],
        .cores = fields[SWF_CORES],
    };
    job.run_time = amount_min(fields[SWF_RUN_TIME], job.time_limit);
    if (job.run_time <= 0 || job.cores <= 0 || job.cores > trace->cores) {
        ARRAY_PUSH(trace->skipped_ids, job.id);
        return true;
    }
    if (!trace_job_check(&job, error)) {
        return false;
    }
    job.user = trace_ensure_user(trace, swf_project_name(fields).text, swf_user_name(fields).text);
    trace_add_job(trace, job);
    return true;
}

static bool read_lines(Trace *trace, Lines *lines, Error *error)
{
    for (char *line = lines_next(lines); line != NULL; line = lines_next(lines)) {
        bool is_read = swf_is_comment(line) ? swf_read_label(line, "MaxProcs", &trace->cores, error)
                                            : read_job(trace, line, error);
        if (!is_read) {
            return lines_fail(lines, error);
        }
    }
    return lines_check(lines, error);
}

static bool check_has_jobs(const Trace *trace, Error *error)
{
    if (trace->jobs.count > 0) {
        return true;
    }
    if (trace->skipped_ids.count == 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT, "it has no jobs, only comments or nothing");
    }
    return FAIL(error, ERROR_INVALID_ARGUMENT,
                "all its jobs were skipped, for having no run time (field 4), or cores (field 5) "
                "outside 1 to %" PRId64,
                trace->cores);
}

bool trace_read(Trace *trace, const char *path, int64_t cores, Error *error)
{
    *trace = (Trace){.cores = cores};
    Lines *lines = lines_open(path, error);
    if (lines == NULL) {
        return false;
    }
    bool is_valid = sacct_may_read(lines)
                        ? trace_read_sacct(trace, lines, error)
                        : read_lines(trace, lines, error) && check_has_jobs(trace, error);
    lines_close(lines);
    return is_valid || FAIL_IN(error, "%s", path);
}
