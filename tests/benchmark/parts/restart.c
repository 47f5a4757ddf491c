/* From starting the program, after a kill, until it has given a plan. */
#include "tests/benchmark/benchmark.h"
#include "tests/benchmark/site/history.h"

enum {
    RESTART_COUNT = 3,
    VERIFIED_JOBS_MAX = 100000,
};

/* The daemon's own word that a history made by SQL is one that it could have made. */
static bool verify(BenchmarkSite *site)
{
    Fairshare__V1__VerifyDatabaseResponse *found = ASK(site->caller, verify_database, "{}");
    bool is_right = found != NULL && (found->difference_count == 0 ||
                                      FAIL(site->error, ERROR_INTERNAL, "the history is wrong: %s",
                                           found->differences[0]->description));
    response_free(found);
    return is_right;
}

static bool are_same_plans(const Fairshare__V1__Plan *a, const Fairshare__V1__Plan *b)
{
    bool is_same = a->n_jobs == b->n_jobs;
    for (size_t i = 0; is_same && i < a->n_jobs; i++) {
        is_same = strcmp(a->jobs[i]->id, b->jobs[i]->id) == 0 &&
                  a->jobs[i]->start_time == b->jobs[i]->start_time;
    }
    return is_same;
}

static bool time_restart(BenchmarkSite *site, const Fairshare__V1__Plan *before, Samples *samples)
{
    server_kill(&site->server);
    Stopwatch watch = stopwatch_start(0);
    Fairshare__V1__GetPlanResponse *after =
        server_start(&site->server, site->now) ? site_get_plan(site) : NULL;
    watch.server = site->server.process;
    stopwatch_stop(&watch, samples);
    bool is_right = after != NULL && site_check_counts(site) &&
                    (are_same_plans(before, after->plan) ||
                     FAIL(site->error, ERROR_INTERNAL, "a restart changed the plan"));
    response_free(after);
    return is_right;
}

bool measure_restart(Bench *bench)
{
    size_t past_jobs = PAST_JOBS_PER_PENDING * bench->workload->pending_count;
    BenchmarkSite *site = bench_site_with_history(bench);
    Fairshare__V1__GetPlanResponse *before = site != NULL ? site_get_plan(site) : NULL;
    Samples samples = {0};
    bool is_right = before != NULL && (past_jobs > VERIFIED_JOBS_MAX || verify(site));
    for (int i = 0; is_right && i < RESTART_COUNT; i++) {
        is_right = time_restart(site, before->plan, &samples);
    }
    if (is_right) {
        Measure measure = {"restart, with ten times as many jobs of history", .target = 3,
                           .baselines = {BASELINE_SCAN, BASELINE_SLURM_RESTART}};
        table_add_times(bench->table, &measure, &samples);
    }
    samples_free(&samples);
    response_free(before);
    return is_right;
}
