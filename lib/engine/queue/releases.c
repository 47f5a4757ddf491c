#include "lib/engine/queue/releases.h"

#include <utlist.h>

#include "lib/engine/model/job.h"

static void count_job(Releases *releases, const Job *job, int64_t times)
{
    Resources held = job_held_resources(job);
    resources_add(&releases->in_use, &held, times);
    if (job->state == JOB_RUNNING) {
        int64_t end = run_time_of_limit(job->run, job->shape.time_limit);
        timeline_add(&releases->timeline, end, &held, times);
    }
}

void releases_add(Releases *releases, Job *job)
{
    count_job(releases, job, 1);
    if (job->state == JOB_SUSPENDED) {
        DL_PREPEND(releases->runs, job->run);
    } else {
        DL_APPEND(releases->runs, job->run);
    }
}

void releases_remove(Releases *releases, Job *job)
{
    count_job(releases, job, -1);
    DL_DELETE(releases->runs, job->run);
}

void releases_free(Releases *releases)
{
    ARRAY_FREE(releases->timeline);
}
