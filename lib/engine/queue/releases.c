#include "lib/engine/queue/releases.h"

#include <utlist.h>

static void count_job(const Job *job, int64_t times)
{
    Resources held = job_held_resources(job);
    resources_add(&job->partition->in_use, &held, times);
    if (job->state == JOB_RUNNING) {
        int64_t end = run_time_of_limit(job->run, job->shape.time_limit);
        timeline_add(&job->partition->releases->timeline, end, &held, times);
    }
}

void releases_add(Job *job)
{
    count_job(job, 1);
    if (job->state == JOB_SUSPENDED) {
        DL_PREPEND(job->partition->runs, job->run);
    } else {
        DL_APPEND(job->partition->runs, job->run);
    }
}

void releases_remove(Job *job)
{
    count_job(job, -1);
    DL_DELETE(job->partition->runs, job->run);
}

void releases_free(Releases *releases)
{
    ARRAY_FREE(releases->timeline);
}
