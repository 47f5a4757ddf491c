/* The figures of a run: a row for each thing measured, and a column for each size of the queue. */
#pragma once

#include <stdint.h>

#include "tests/benchmark/results/samples.h"

enum {
    SIZES_MAX = 6,
    ROW_NAME_SIZE = 128,
    ROW_BASELINES_MAX = 2,
};

typedef enum {
    UNIT_SECONDS,
    UNIT_PER_SECOND, /* the only one of which more is better */
    UNIT_BYTES,
    UNIT_CORES, /* a part of a core's time */
    UNIT_COUNT,
} Unit;

/* The rows that others are compared with. */
typedef enum {
    BASELINE_NONE,
    BASELINE_ROUND_TRIP,
    BASELINE_FDATASYNC,
    BASELINE_COMMIT,
    BASELINE_INSERTS,
    BASELINE_SCAN,
    BASELINE_PLAIN_PLAN,
    BASELINE_PLAIN_REPLAY,
    BASELINE_NODE_SCAN, /* several rows serve as it, each for those just before it */
    BASELINE_PAIRS,
    BASELINE_SUM_OF_RUNS,
    BASELINE_SLURM_SUBMITS,
    BASELINE_SLURM_BACKFILL,
    BASELINE_SLURM_ON_NODES,
    BASELINE_SLURM_QUEUE,
    BASELINE_SLURM_MEMORY,
    BASELINE_SLURM_RESTART,
} Baseline;

/* What is measured. Only the name is needed. */
typedef struct {
    const char *name;
    Unit unit;
    double target;
    double tail_target;      /* for the 99th percentile */
    bool target_is_multiple; /* of the first baseline */
    Baseline baselines[ROW_BASELINES_MAX];
    Baseline serves_as;
} Measure;

typedef struct {
    double value;
    double tail;        /* the 99th percentile, or 0 */
    double cpu_seconds; /* of the server, for one of what is measured; or 0 */
    bool is_over;       /* it was given up after `value` seconds */
    bool is_set;
} Figure;

typedef struct {
    const char *section;
    char name[ROW_NAME_SIZE];
    Measure measure; /* without its name */
    Figure figures[SIZES_MAX];
    const char *why_skipped; /* or NULL */
} Row;

typedef struct {
    int64_t sizes[SIZES_MAX]; /* ascending */
    size_t size_count;
    size_t column;       /* where figures go */
    const char *section; /* likewise */
    ARRAY(Row) rows;
} Table;

/* These also tell standard error, so that a long run can be followed. */
void table_add(Table *table, const Measure *measure, Figure figure);
void table_skip(Table *table, const char *name, const char *why);

/* The median, and the 99th percentile if there are enough samples for one. */
void table_add_times(Table *table, const Measure *measure, Samples *samples);

/* The one sample is the time for `count` things. */
void table_add_rate(Table *table, const Measure *measure, const Samples *samples, size_t count);

void table_add_count(Table *table, const char *name, int64_t count);

/* As Markdown, to standard output. */
void table_print(const Table *table);
