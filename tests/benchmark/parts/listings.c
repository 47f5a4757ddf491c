/* The queue as a client reads it. Before each listing a second passes and a job ends. */
#include "tests/benchmark/benchmark.h"
#include "tests/benchmark/site/listing.h"

enum {
    HEAD_JOBS = 100,
    HEAD_REPEATS = 200,
    WHOLE_REPEATS = 3,
};

static bool time_listings(Bench *bench, const Measure *measure, int64_t limit, size_t repeats)
{
    BenchmarkSite *site = bench_usual_site(bench);
    Samples samples = {0};
    bool is_right = site != NULL;
    for (size_t i = 0; is_right && i < bench_rounds(bench, repeats).wanted; i++) {
        is_right = site_set_clock(site, site->now + 1);
        site_finish_next(site);
        is_right = is_right && site_send_events(site) && await_replies(site->caller);
        Stopwatch watch = stopwatch_start(site->server.process);
        is_right = is_right && listing_read(site->caller, limit);
        stopwatch_stop(&watch, &samples);
        is_right = is_right && site_plan_and_follow(site) && site_fill_queue(site, BATCH_EVENTS);
    }
    if (is_right) {
        table_add_times(bench->table, measure, &samples);
    }
    samples_free(&samples);
    return is_right;
}

static bool time_printing(Bench *bench)
{
    Server *server = &bench->usual.server;
    Samples samples = {0};
    bool is_right = true;
    for (size_t i = 0; is_right && i < WHOLE_REPEATS; i++) {
        Stopwatch watch = stopwatch_start(server->process);
        is_right = server_print_queue(server);
        stopwatch_stop(&watch, &samples);
    }
    if (is_right) {
        Measure measure = {"the same, printed by `fsctl`", .baselines = {BASELINE_SLURM_QUEUE}};
        table_add_times(bench->table, &measure, &samples);
    }
    samples_free(&samples);
    return is_right;
}

bool measure_listings(Bench *bench)
{
    Measure head = {"first 100 of the queue", .target = 0.005, .baselines = {BASELINE_SLURM_QUEUE}};
    Measure whole = {"the whole queue to a client", .target = 2};
    return time_listings(bench, &head, HEAD_JOBS, HEAD_REPEATS) &&
           time_listings(bench, &whole, 0, WHOLE_REPEATS) && time_printing(bench);
}
