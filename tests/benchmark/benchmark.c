#include "tests/benchmark/benchmark.h"

#include "tests/benchmark/site/history.h"

BenchmarkSite *bench_usual_site(Bench *bench)
{
    BenchmarkSite *site = &bench->usual;
    if (site->workload != NULL) {
        return site;
    }
    if (!site_open(site, "usual", bench->workload, (Variation){0}, bench->error)) {
        return NULL;
    }
    bench->bytes_when_empty = process_resident_bytes(site->server.process);
    Stopwatch watch = stopwatch_start(site->server.process);
    if (!site_fill_queue(site, BATCH_EVENTS)) {
        return NULL;
    }
    stopwatch_stop(&watch, &bench->loading);
    if (!site_plan_and_follow(site) || !site_check_counts(site)) {
        return NULL;
    }
    bench->bytes_when_full = process_resident_bytes(site->server.process);
    return site;
}

BenchmarkSite *bench_site_with_history(Bench *bench)
{
    BenchmarkSite *site = bench_usual_site(bench);
    size_t job_count = PAST_JOBS_PER_PENDING * bench->workload->pending_count;
    return site != NULL && history_grow(site, job_count) ? site : NULL;
}

bool bench_is_at_last_size(const Bench *bench)
{
    return bench->table->column + 1 == bench->table->size_count;
}

Rounds bench_rounds(const Bench *bench, size_t wanted)
{
    size_t most = bench->workload->running_count / 10;
    return (Rounds){.wanted = wanted < most ? wanted : most, .time_limit = bench->time_limit};
}

#ifndef SLURMCTLD
bool measure_slurm(Bench *bench)
{
    table_skip(bench->table, "every figure", "since Slurm was not found at build time");
    return true;
}

bool measure_slurm_on_nodes(Bench *bench)
{
    return measure_slurm(bench);
}
#endif
