#include "client/replay/summary.h"

#include <inttypes.h>

/* Keeps very short jobs from ruling the mean slowdown. */
enum {
    SLOWDOWN_RUN_TIME_MIN = 10
};

/* The means are sums until finish_figures. */
static void add_job(Figures *figures, const TraceJob *job)
{
    int64_t wait = job->start_time - job->submit_time;
    int64_t divisor = amount_max(job->run_time, SLOWDOWN_RUN_TIME_MIN);
    figures->job_count++;
    figures->usage = amount_add(figures->usage, job->cores * job->run_time);
    figures->mean_wait += (double)wait;
    figures->longest_wait = amount_max(figures->longest_wait, wait);
    figures->slowdown += (double)amount_max(wait + job->run_time, divisor) / (double)divisor;
}

static void finish_figures(Figures *figures)
{
    figures->mean_wait /= (double)figures->job_count;
    figures->slowdown /= (double)figures->job_count;
}

static int compare_waits(const void *a, const void *b)
{
    return amount_compare(*(const int64_t *)a, *(const int64_t *)b);
}

static int compare_projects(const void *left, const void *right)
{
    const Figures *a = left;
    const Figures *b = right;
    return a->usage != b->usage ? amount_compare(b->usage, a->usage)
                                : strcmp(a->project, b->project);
}

/* By nearest rank. */
static void find_percentiles(const Trace *trace, Summary *summary)
{
    size_t count = trace->jobs.count;
    int64_t *waits = memory_new(count, sizeof(*waits));
    for (size_t i = 0; i < count; i++) {
        waits[i] = trace->jobs.items[i].start_time - trace->jobs.items[i].submit_time;
    }
    qsort(waits, count, sizeof(*waits), compare_waits);
    summary->median_wait = waits[(count - 1) / 2];
    summary->wait_95th_percentile = waits[(count * 95 - 1) / 100];
    free(waits);
}

Summary summary_of(const Trace *trace)
{
    Summary summary = {0};
    summary.projects.count = trace->projects.all.count;
    summary.projects.items = memory_new(summary.projects.count, sizeof(Figures));
    for (size_t i = 0; i < trace->jobs.count; i++) {
        const TraceJob *job = &trace->jobs.items[i];
        add_job(&summary.overall, job);
        add_job(&summary.projects.items[job->user->project->entity.id - 1], job);
        summary.span =
            amount_max(summary.span, job->start_time + job->run_time - trace->first_submit_time);
    }
    finish_figures(&summary.overall);
    for (size_t i = 0; i < summary.projects.count; i++) {
        summary.projects.items[i].project = trace->projects.all.items[i]->name;
        finish_figures(&summary.projects.items[i]);
    }
    ARRAY_SORT(summary.projects, compare_projects);
    find_percentiles(trace, &summary);
    summary.utilisation = (double)trace->usage / (double)trace->cores / (double)summary.span;
    return summary;
}

void summary_write_jobs(const Trace *trace, FILE *file)
{
    fputs("job_id,submit,start,end,cores\n", file);
    for (size_t i = 0; i < trace->jobs.count; i++) {
        const TraceJob *job = &trace->jobs.items[i];
        fprintf(file, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "\n", job->id,
                job->submit_time, job->start_time, job->start_time + job->run_time, job->cores);
    }
}
