/* Single durable events. They take turns with bare commits, so that both meet the same disk. */
#include "tests/benchmark/baselines/bare_jobs.h"
#include "tests/benchmark/benchmark.h"

enum {
    ROUND_COUNT = 1000,
    COMMITS_TO_FILL_LOG = 500, /* as the daemon's is; a log that still grows syncs more slowly */
    NODE_CORES = 64,
};

typedef struct {
    Samples commits;
    Samples submits;
    Samples ends;
    Samples drains;
} Times;

static bool time_event(BenchmarkSite *site, Samples *samples)
{
    Stopwatch watch = stopwatch_start(site->server.process);
    bool is_done = site_send_events(site) && await_replies(site->caller);
    stopwatch_stop(&watch, samples);
    return is_done;
}

static bool set_available_cores(BenchmarkSite *site, int64_t cores)
{
    return TELL(site->caller, change_partition,
                "{'name': '" PARTITION "', 'edit': {'available': {'cores': %zu}}}", (size_t)cores);
}

static bool time_drain(BenchmarkSite *site, Samples *samples)
{
    int64_t cores = site->workload->trace.cores;
    Stopwatch watch = stopwatch_start(site->server.process);
    bool is_done = set_available_cores(site, amount_max(0, cores - NODE_CORES));
    stopwatch_stop(&watch, samples);
    return is_done && set_available_cores(site, cores);
}

static bool run_round(BenchmarkSite *site, BareJobs *bare, Times *times)
{
    Stopwatch watch = stopwatch_start(0);
    bool is_going = bare_jobs_insert(bare);
    stopwatch_stop(&watch, &times->commits);
    site_submit_next(site);
    is_going = is_going && time_event(site, &times->submits) && site_set_clock(site, site->now + 1);
    site_finish_next(site);
    return is_going && time_event(site, &times->ends) && time_drain(site, &times->drains) &&
           site_plan_and_follow(site) && site_fill_queue(site, BATCH_EVENTS);
}

static void tabulate(Table *table, Times *times)
{
    Measure event = {"one durable submission", .target = 2, .target_is_multiple = true,
                     .baselines = {BASELINE_COMMIT}};
    table_add_times(table, &event, &times->submits);
    event.name = "one durable end of a job";
    table_add_times(table, &event, &times->ends);
    table_add_times(table, &(Measure){.name = "draining a node"}, &times->drains);
    Measure commit = {"a bare SQLite commit between those", .serves_as = BASELINE_COMMIT};
    table_add_times(table, &commit, &times->commits);
}

bool measure_events(Bench *bench)
{
    BenchmarkSite *site = bench_usual_site(bench);
    if (site == NULL) {
        return false;
    }
    BareJobs bare;
    Times times = {0};
    bool is_right = bare_jobs_open(&bare, bench->workload, bench->error);
    while (is_right && bare.count < COMMITS_TO_FILL_LOG) {
        is_right = bare_jobs_insert(&bare);
    }
    for (size_t i = 0; is_right && i < bench_rounds(bench, ROUND_COUNT).wanted; i++) {
        is_right = run_round(site, &bare, &times);
    }
    if (is_right) {
        tabulate(bench->table, &times);
    }
    samples_free(&times.commits);
    samples_free(&times.submits);
    samples_free(&times.ends);
    samples_free(&times.drains);
    bare_jobs_close(&bare);
    return is_right && site_check_counts(site);
}
