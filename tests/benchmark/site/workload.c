#include "tests/benchmark/site/workload.h"

enum {
    USERS_PER_PROJECT = 10,
    MADE_UP_RUN_TIME_MAX = 128300,
};

typedef struct {
    const Trace *shapes;
    int64_t longest_run_time;
    unsigned short seed[3];
} Source;

/* Made-up jobs have 1 to 512 cores and limits of 10 minutes to 3 days, the smaller being more
 * common, and run for half of their limit. */
static TraceJob draw_job(Source *source)
{
    TraceJob job = {0};
    if (source->shapes != NULL) {
        size_t position = (size_t)nrand48(source->seed) % source->shapes->jobs.count;
        const TraceJob *shape = &source->shapes->jobs.items[position];
        job.cores = shape->cores;
        job.time_limit = shape->time_limit;
        job.run_time = shape->run_time;
    } else {
        long cores_bound = 1L << (nrand48(source->seed) % 10);
        long limit_bound = 1000L << (nrand48(source->seed) % 9);
        job.cores = 1 + nrand48(source->seed) % cores_bound;
        job.time_limit = 600 + nrand48(source->seed) % limit_bound;
        job.run_time = job.time_limit / 2;
    }
    return job;
}

/* What is left of a job that is found running at some instant: it is likelier to be a long one. */
static TraceJob draw_running_job(Source *source)
{
    for (;;) {
        TraceJob job = draw_job(source);
        int64_t elapsed = nrand48(source->seed) % source->longest_run_time;
        if (elapsed < job.run_time) {
            job.run_time -= elapsed;
            job.time_limit -= elapsed;
            return job;
        }
    }
}

static int64_t longest_run_time(const Trace *shapes)
{
    if (shapes == NULL) {
        return MADE_UP_RUN_TIME_MAX;
    }
    int64_t longest = 1;
    for (size_t i = 0; i < shapes->jobs.count; i++) {
        longest = amount_max(longest, shapes->jobs.items[i].run_time);
    }
    return longest;
}

Workload workload_make(size_t pending_count, size_t user_count, const Trace *shapes)
{
    Workload workload = {.pending_count = pending_count};
    workload.user_count = pending_count < user_count ? pending_count : user_count;
    workload.running_count = workload.user_count;
    workload.project_count =
        (size_t)amount_max(1, (int64_t)(workload.user_count / USERS_PER_PROJECT));
    Trace *trace = &workload.trace;
    Source source = {shapes, longest_run_time(shapes), .seed = {1, 2, 3}};
    for (size_t i = 0; i < pending_count + 3 * workload.running_count; i++) {
        bool is_running = i < workload.running_count;
        TraceJob job = is_running ? draw_running_job(&source) : draw_job(&source);
        size_t user = is_running ? i : (size_t)(erand48(source.seed) * (double)workload.user_count);
        job.id = (int64_t)i;
        job.user =
            trace_ensure_user(trace, units_format("p%zu", user % workload.project_count).text,
                              units_format("u%zu", user).text);
        trace->cores += is_running ? job.cores : 0;
        trace_add_job(trace, job);
    }
    /* So that the projects' recovery rates add up to the machine. */
    trace->last_submit_time = amount_max(1, trace->usage / amount_max(1, trace->cores));
    return workload;
}

const TraceJob *workload_job(const Workload *workload, size_t position)
{
    if (position >= workload->trace.jobs.count) {
        position = workload->running_count + position % workload->pending_count;
    }
    return &workload->trace.jobs.items[position];
}

static size_t first_id(const Workload *workload)
{
    return PAST_JOBS_PER_PENDING * workload->pending_count;
}

ShortText workload_job_id(const Workload *workload, size_t position)
{
    return units_format_name("", (int64_t)(first_id(workload) + position));
}

size_t workload_position(const Workload *workload, const char *id)
{
    return strtoull(id, NULL, 10) - first_id(workload);
}
