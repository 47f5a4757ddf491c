/* Measures the schedule of a trace, once a replay has set its start times.
 *
 * summary_of gives waits, slowdown, utilisation and delivered value: overall, by project and by
 * size of job. For a history it measures only the runs in the window. load_of gives the cores in
 * use and the jobs waiting over time, for charts. Its span is usually the summary's. */
#pragma once

#include "client/simulator/trace.h"
#include "lib/common/calendar.h"

/* The figures of a group of jobs: all of them, or those of one project or size. All are 0 if the
 * group is empty. */
typedef struct {
    const TraceProject *project; /* borrowed; NULL unless the group is a project */
    int64_t job_count;
    int64_t usage;
    double mean_wait;
    int64_t median_wait;
    int64_t wait_95th_percentile;
    int64_t longest_wait;
    double slowdown;      /* the mean of max(1, (wait + run) / max(run, 10 s)) */
    int64_t ranked_count; /* how many waits have been added so far */
} Figures;

typedef struct {
    int64_t least_cores;
    int64_t most_cores;
    Figures figures;
} SizeBand;

/* The value of the jobs that have a value curve and finish. */
typedef struct {
    int64_t job_count;
    double delivered; /* the sum of each curve at its job's age at completion */
    double possible;  /* the same if no job had waited */
} ValueFigures;

/* The projects and bands are the same for every schedule of a trace. */
typedef struct {
    Figures overall;
    Span span;          /* from the first submission to the last end */
    double utilisation; /* the mean fraction of the cores in use over the span */
    ValueFigures value;
    ARRAY(Figures) projects; /* the largest usage first */
    ARRAY(SizeBand) sizes;   /* the bands that have jobs, the smallest first */
} Summary;

/* The trace must have a job in its window, and a start time for every job. */
Summary summary_of(const Trace *trace);
void summary_free(Summary *summary);

enum {
    LOAD_STEPS_MAX = 240
};

typedef enum {
    LOAD_CORES_IN_USE,
    LOAD_JOBS_WAITING,
    LOAD_MEASURE_COUNT,
} LoadMeasure;

/* The load over time, in steps of equal length. Steps begin at multiples of that length. Two
 * loads can be drawn together, because the shorter of their step lengths divides the longer. */
typedef struct {
    Span span;
    int64_t step_length;
    double sums[LOAD_MEASURE_COUNT][LOAD_STEPS_MAX]; /* over each step's seconds in the span */
} Load;

/* The span must not be empty. Jobs outside a history's window count too. */
Load load_of(const Trace *trace, Span span);

/* Sets `mean` to the mean load over the part of `steps` that is within the load's span. Returns
 * false if there is no such part. `steps` must begin and end at multiples of the step length. */
bool load_mean(const Load *load, LoadMeasure measure, Span steps, double *mean);
