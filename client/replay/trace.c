#include "client/replay/trace.h"

#include <inttypes.h>

TraceUser *trace_ensure_user(Trace *trace, const char *project_name, const char *name)
{
    TraceProject *project = registry_ensure(&trace->projects, &trace->projects.names,
                                            ENTITY_PROJECT, project_name, sizeof(*project));
    TraceUser *user =
        registry_ensure(&trace->users, &project->users, ENTITY_MEMBERSHIP, name, sizeof(*user));
    user->project = project;
    return user;
}

void trace_add_job(Trace *trace, TraceJob job)
{
    int64_t usage = width_usage(trace_job_width(&job), job.run_time);
    job.user->project->usage = amount_add(job.user->project->usage, usage);
    trace->usage = amount_add(trace->usage, usage);
    if (trace->jobs.count == 0 || job.submit_time < trace->first_submit_time) {
        trace->first_submit_time = job.submit_time;
    }
    trace->last_submit_time = amount_max(trace->last_submit_time, job.submit_time);
    ARRAY_PUSH(trace->jobs, job);
}

void trace_set_start(Trace *trace, size_t position, int64_t time)
{
    TraceJob *job = &trace->jobs.items[position];
    job->start_time = time;
    if (trace_job_ending(job) == EVENT_REQUEUE) {
        trace->jobs.items[position + 1].submit_time = trace_job_end_time(job);
    }
}

ShortText trace_recovery_rate(const Trace *trace, const TraceProject *project)
{
    int64_t span = amount_max(trace->last_submit_time - trace->first_submit_time, 1);
    return units_format("%" PRId64 "/%" PRId64, project->usage, span);
}

static void release_project(void *entity)
{
    TraceProject *project = entity;
    name_table_clear(&project->users);
}

void trace_free(Trace *trace)
{
    registry_free(&trace->projects, release_project);
    registry_free(&trace->users, NULL);
    for (size_t i = 0; i < trace->jobs.count; i++) {
        free(trace->jobs.items[i].value);
        free(trace->jobs.items[i].duration);
    }
    ARRAY_FREE(trace->jobs);
    ARRAY_FREE(trace->skipped_ids);
    arena_free(&trace->records);
}
