/* Filling the queue: how fast it goes, and how much memory it takes. */
#include "tests/benchmark/benchmark.h"
#include "tests/benchmark/site/history.h"

static void tabulate_submits(Bench *bench, const char *name, const Samples *samples)
{
    Measure measure = {name, UNIT_PER_SECOND, .target = 100000,
                       .baselines = {BASELINE_INSERTS, BASELINE_SLURM_SUBMITS}};
    table_add_rate(bench->table, &measure, samples, bench->workload->pending_count);
}

/* With a full history, in which each new id must be looked for. */
static bool measure_single_submits(Bench *bench)
{
    BenchmarkSite site;
    Samples samples = {0};
    bool is_right = site_open(&site, "submits", bench->workload, (Variation){0}, bench->error) &&
                    history_grow(&site, PAST_JOBS_PER_PENDING * bench->workload->pending_count);
    Stopwatch watch = stopwatch_start(site.server.process);
    is_right = is_right && site_fill_queue(&site, 1);
    stopwatch_stop(&watch, &samples);
    is_right = is_right && site_check_counts(&site);
    if (is_right) {
        tabulate_submits(bench, "durable submits, one to a request", &samples);
    }
    samples_free(&samples);
    site_close(&site);
    return is_right;
}

bool measure_submits(Bench *bench)
{
    if (!measure_single_submits(bench) || bench_usual_site(bench) == NULL) {
        return false;
    }
    tabulate_submits(bench, "durable submits, 1,000 to a request", &bench->loading);
    return true;
}

bool measure_memory(Bench *bench)
{
    if (bench_usual_site(bench) == NULL) {
        return false;
    }
    double count = (double)bench->workload->pending_count;
    Measure whole = {"all resident memory, per pending job", UNIT_BYTES, .target = 400,
                     .baselines = {BASELINE_SLURM_MEMORY}};
    table_add(bench->table, &whole, (Figure){.value = bench->bytes_when_full / count});
    Measure added = {.name = "of that, what the queue added", .unit = UNIT_BYTES};
    table_add(bench->table, &added,
              (Figure){.value = (bench->bytes_when_full - bench->bytes_when_empty) / count});
    return true;
}
