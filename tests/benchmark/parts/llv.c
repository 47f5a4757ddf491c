/* Least Lost Value, where each job has a value curve and a distribution of its own. */
#include <math.h>
#include <stdio.h>

#include "tests/benchmark/baselines/pairs.h"
#include "tests/benchmark/benchmark.h"

enum {
    ROUND_COUNT = 5,
    PAIRED_JOBS_MAX = 2000,
    TEXT_SIZE = 128,
};

static Stakes add_curve(BenchmarkSite *site, size_t place, Fairshare__V1__SubmitEvent *submit)
{
    Stakes stakes = stakes_of(workload_job(site->workload, site->workload->running_count + place));
    const long *ages = stakes.ages;
    const long *values = stakes.values;
    submit->value = arena_new(&site->arena, TEXT_SIZE, 1);
    snprintf(submit->value, TEXT_SIZE, "%ld:%ld,%ld:%ld,%ld:%ld,%ld:%ld", ages[0], values[0],
             ages[1], values[1], ages[2], values[2], ages[3], values[3]);
    submit->duration = arena_new(&site->arena, TEXT_SIZE, 1);
    return stakes;
}

static void add_histogram(BenchmarkSite *site, size_t place, Fairshare__V1__JobEvent *event)
{
    Stakes stakes = add_curve(site, place, event->submit);
    const long *bins = stakes.bins;
    snprintf(event->submit->duration, TEXT_SIZE, "histogram:%ld=1,%ld=1,%ld=1,%ld=1", bins[0],
             bins[1], bins[2], bins[3]);
}

static void add_lognormal(BenchmarkSite *site, size_t place, Fairshare__V1__JobEvent *event)
{
    Stakes stakes = add_curve(site, place, event->submit);
    snprintf(event->submit->duration, TEXT_SIZE, "lognormal:%ld,0.5", stakes.bins[0]);
}

static bool open_site(BenchmarkSite *site, const Workload *workload, Reshaper *reshape,
                      Error *error)
{
    return site_open(site, "llv", workload, (Variation){.reshape = reshape}, error) &&
           site_set(site, "order.policy", "llv") && site_fill_queue(site, BATCH_EVENTS);
}

/* Until the head of the queue comes, another connection makes one durable write after another. */
static bool measure_writes_meanwhile(Bench *bench, BenchmarkSite *site)
{
    Caller writer = server_connect(&site->server, bench->error);
    Fairshare__V1__ReportEventsRequest heartbeat = FAIRSHARE__V1__REPORT_EVENTS_REQUEST__INIT;
    Samples writes = {0};
    bool is_going = TELL_AHEAD(site->caller, list_queue, "{'limit': 1}");
    while (is_going && site->caller->unanswered > 0) {
        Stopwatch watch = stopwatch_start(0);
        is_going = call_ahead(&writer, &heartbeat, 1) && await_replies(&writer);
        stopwatch_stop(&watch, &writes);
        is_going = is_going && poll_reply(site->caller, 1);
    }
    if (is_going) {
        table_add_times(bench->table, &(Measure){.name = "a durable write meanwhile"}, &writes);
    }
    samples_free(&writes);
    caller_close(&writer);
    return is_going;
}

static bool measure_plans_with(Bench *bench, const char *name, Reshaper *reshape)
{
    BenchmarkSite site;
    Rounds rounds = bench_rounds(bench, ROUND_COUNT);
    bool is_right =
        open_site(&site, bench->workload, reshape, bench->error) && rounds_run(&rounds, &site);
    if (is_right) {
        rounds_tabulate(&rounds, &rounds.plans, bench->table, &(Measure){.name = name});
    }
    is_right = is_right && (reshape != add_histogram || measure_writes_meanwhile(bench, &site));
    rounds_free(&rounds);
    site_close(&site);
    return is_right;
}

static bool compare_with_pairs(Bench *bench, BenchmarkSite *site)
{
    const Workload *workload = site->workload;
    double began = seconds_now();
    Fairshare__V1__ListQueueResponse *page = ASK(site->caller, list_queue, "{'limit': 1}");
    if (page == NULL) {
        return false;
    }
    ShortText count = units_format_count((int64_t)workload->pending_count);
    ShortText name = units_format("ranking only %s jobs", count.text);
    table_add(bench->table, &(Measure){name.text, .baselines = {BASELINE_PAIRS}},
              (Figure){.value = seconds_now() - began});
    double found = page->jobs[0]->net_lost_value;
    response_free(page);

    began = seconds_now();
    double lowest = lowest_net_value_by_pairs(workload_job(workload, workload->running_count),
                                              workload->pending_count);
    table_add(bench->table, &(Measure){"the same, pair by pair", .serves_as = BASELINE_PAIRS},
              (Figure){.value = seconds_now() - began});
    return fabs(lowest - found) < 1e-6 * fabs(lowest) ||
           FAIL(bench->error, ERROR_INTERNAL, "the lowest net value is %g, not %g", found, lowest);
}

static bool measure_pairs(Bench *bench)
{
    size_t count = (size_t)amount_min((int64_t)bench->workload->pending_count, PAIRED_JOBS_MAX);
    Workload workload = workload_make(count, count, NULL);
    BenchmarkSite site;
    bool is_right = open_site(&site, &workload, add_histogram, bench->error) &&
                    compare_with_pairs(bench, &site);
    site_close(&site);
    trace_free(&workload.trace);
    return is_right;
}

bool measure_llv(Bench *bench)
{
    return measure_plans_with(bench, "a plan, with histograms of 4 bins", add_histogram) &&
           measure_plans_with(bench, "a plan, with lognormal durations", add_lognormal) &&
           (!bench_is_at_last_size(bench) || measure_pairs(bench));
}
