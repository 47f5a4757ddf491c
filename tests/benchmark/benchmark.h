/* The parts of the benchmark. Each adds its figures for one size of the queue to the table, and
 * fails only if a result is wrong, never for being slow. */
#pragma once

#include "tests/benchmark/nodes/manager.h"
#include "tests/benchmark/site/rounds.h"

/* What to measure on nodes. Zeroed, it is everything. */
typedef struct {
    const char *load_name;
    const char *machine_name;
    size_t round_count;
    bool skips_daemon;
    bool skips_scan;
} NodeOptions;

typedef struct {
    Table *table;
    const Workload *workload;
    const Trace *shapes;     /* or NULL */
    const char *replay_path; /* or NULL */
    const char *load_name;   /* of the only awkward load to run, or NULL */
    int time_limit;          /* in seconds, for one plan */
    NodeOptions nodes;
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
bool measure_nodes(Bench *bench);
bool measure_slurm(Bench *bench);
bool measure_slurm_on_nodes(Bench *bench);

/* The smaller machine of the part `nodes`, with its usual jobs. */
NodeSiteSize node_site_small(const Workload *workload);

/* NULL past the last. */
const char *awkward_load_name(size_t index);
const char *node_load_name(size_t index);
const char *node_machine_name(size_t index);
