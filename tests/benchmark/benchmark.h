/* The parts of the benchmark. Each adds its figures for one size of the queue to the table, and
 * fails only if a result is wrong, never for being slow. */
#pragma once

#include "tests/benchmark/site/rounds.h"

typedef struct {
    Table *table;
    const Workload *workload;
    const Trace *shapes;     /* or NULL */
    const char *replay_path; /* or NULL */
    const char *load_name;   /* of the only awkward load to run, or NULL */
    int time_limit;          /* in seconds, for one plan */
    Error *error;

    BenchmarkSite usual;     /* see bench_usual_site */
    Samples loading;         /* of its queue, in batches */
    double bytes_when_empty; /* resident in its daemon */
    double bytes_when_full;
} Bench;

/* The site that parts share, with its queue full. It is made when first needed, and a part leaves
 * it with its first settings. NULL on failure. */
BenchmarkSite *bench_usual_site(Bench *bench);

/* The same, with ten past jobs for each pending one. */
BenchmarkSite *bench_site_with_history(Bench *bench);

/* For what does not depend on the size, and is measured once. */
bool bench_is_at_last_size(const Bench *bench);

/* So many, or fewer on a site so small that they would change its nature. */
Rounds bench_rounds(const Bench *bench, size_t wanted);

bool measure_machine(Bench *bench);
bool measure_submits(Bench *bench);
bool measure_memory(Bench *bench);
bool measure_plans(Bench *bench);
bool measure_events(Bench *bench);
bool measure_listings(Bench *bench);
bool measure_orders(Bench *bench);
bool measure_busy(Bench *bench);
bool measure_restart(Bench *bench);
bool measure_reports(Bench *bench);
bool measure_idle(Bench *bench);
bool measure_awkward_loads(Bench *bench);
bool measure_llv(Bench *bench);
bool measure_forecasts(Bench *bench);
bool measure_replay(Bench *bench);
bool measure_slurm(Bench *bench);

/* NULL past the last. */
const char *awkward_load_name(size_t index);
